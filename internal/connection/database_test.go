package connection_test

import (
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
)

func TestDatabaseAddresses(t *testing.T) {
	for _, c := range []struct{ kind, address, want string }{
		{"postgres", "postgresql+asyncpg://ada@DB.example/shop?ssl=require", "postgres://db.example:5432"},
		{"mysql", "mysql+pymysql://ada@db.example/shop?charset=utf8mb4&ssl_mode=VERIFY_IDENTITY", "mysql://db.example:3306"},
		{"mysql", "mysql://ada@db.example/shop?allowAllFiles=true", `option "allowAllFiles"`},
		{"mysql", "mysql://ada@db.example/shop?multiStatements=true", `option "multiStatements"`},
		{"redis", "valkeys://db.example/3", "rediss://db.example:6379"},
		{"postgres", "postgres://ada:hunter2@db.example/shop", "use secret_env"},
		{"postgres", "postgres://ada@db.example/shop?sslkey=key.pem", `option "sslkey"`},
		{"postgres", "postgres://ada@db.example/shop?host=other", `option "host"`},
		{"postgres", "postgres://ada@/shop", "no host"},
		{"postgres", "postgres://db.example/shop", "needs a user"},
		{"redis", "redis://db.example/shop", "database's number"},
		{"http", "redis://db.example", "http://"},
	} {
		var got string
		if base, err := connection.BaseURL(&flowv1.Connection{Type: c.kind, BaseUrl: c.address}); err != nil {
			got = err.Error()
		} else {
			got = connection.Origin(base)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s gave %q, want %q", c.address, got, c.want)
		}
	}
}
