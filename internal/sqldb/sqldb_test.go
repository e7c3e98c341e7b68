package sqldb_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
)

// opener opens one database, again at each call, as another process would.
type opener func() sqldb.DB

var suite = map[string]func(*testing.T, opener){
	"values":                testValues,
	"dialect":               testDialect,
	"transactions":          testTransactions,
	"batches":               testBatches,
	"row locks":             testRowLocks,
	"migrations":            testMigrations,
	"a rolling upgrade":     testRollingUpgrade,
	"a failed migration":    testFailedMigration,
	"concurrent migrations": testConcurrentMigrations,
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openerOf(t *testing.T, open func(context.Context, string) (sqldb.DB, error), address string) opener {
	return func() sqldb.DB {
		db := must(open(t.Context(), address))
		t.Cleanup(func() {
			if err := db.Close(); err != nil {
				t.Error(err)
			}
		})
		return db
	}
}

func TestSQLite(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, openerOf(t, sqldb.OpenSQLite, filepath.Join(t.TempDir(), "é 100%?#.db"))) })
	}
	t.Run("commits are flushed", func(t *testing.T) {
		db := openerOf(t, sqldb.OpenSQLite, filepath.Join(t.TempDir(), "db"))()
		err := db.Tx(t.Context(), func(tx sqldb.Querier) error {
			want(t, tx, "wal", "PRAGMA journal_mode")
			want(t, tx, 2, "PRAGMA synchronous")
			return nil
		})
		if err := errors.Join(err, db.Ping(t.Context())); err != nil {
			t.Error(err)
		}
	})
	t.Run("a full file is an outage", func(t *testing.T) {
		db := withItems(t, openerOf(t, sqldb.OpenSQLite, filepath.Join(t.TempDir(), "db")))
		_, err := db.Batch(t.Context(), []sqldb.Statement{
			{Query: "PRAGMA max_page_count = 1"},
			{Query: "INSERT INTO items VALUES ('a', 1, $1)", Args: []any{make([]byte, 1<<20)}},
		})
		if !fault.Unavailable(err) {
			t.Errorf("got %v", err)
		}
		must(db.Exec(t.Context(), insert, "a", 1))
	})
}

func TestPostgres(t *testing.T) {
	server := testenv.Postgres(t)
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, openerOf(t, sqldb.OpenPostgres, server.NewDatabase(t))) })
	}
	t.Run("a crash is an outage", func(t *testing.T) {
		db := withItems(t, openerOf(t, sqldb.OpenPostgres, server.NewDatabase(t)+"&pool_max_conns=1"))
		must(db.Exec(t.Context(), insert, "kept", 1))
		err := db.Tx(t.Context(), func(tx sqldb.Querier) error {
			must(tx.Exec(t.Context(), insert, "lost", 1))
			return server.Restart()
		})
		if !fault.Unavailable(err) {
			t.Errorf("the commit gave %v", err)
		}
		want(t, db, "kept", "SELECT max(name) FROM items")

		server.Stop()
		_, execErr := db.Exec(t.Context(), insert, "a", 1)
		_, batchErr := db.Batch(t.Context(), []sqldb.Statement{{Query: "DELETE FROM items"}})
		_, readErr := sqldb.All(t.Context(), db, sqldb.Column[int], count)
		for i, err := range []error{execErr, batchErr, readErr, db.Ping(t.Context())} {
			if !fault.Unavailable(err) {
				t.Errorf("call %d gave %v", i, err)
			}
		}
	})
}

const (
	createItems = "CREATE TABLE items (name {text} PRIMARY KEY, n BIGINT NOT NULL, data BYTEA);"
	insert      = "INSERT INTO items (name, n) VALUES ($1, $2)"
	count       = "SELECT count(*) FROM items"
)

func migrations(scripts ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, script := range scripts {
		files["migrations/00"+string(rune('1'+i))+"_step.sql"] = &fstest.MapFile{Data: []byte(script)}
	}
	return files
}

func withItems(t *testing.T, open opener) sqldb.DB {
	t.Helper()
	db := open()
	if err := sqldb.Migrate(t.Context(), db, "test", migrations(createItems)); err != nil {
		t.Fatal(err)
	}
	return db
}

func want[T comparable](t *testing.T, q sqldb.Querier, expected T, query string, args ...any) {
	t.Helper()
	if got, err := sqldb.One(t.Context(), q, sqldb.Column[T], query, args...); got != expected || err != nil {
		t.Errorf("%s gives %v, %v; want %v", query, got, err, expected)
	}
}
