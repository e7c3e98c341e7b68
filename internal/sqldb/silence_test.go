package sqldb_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
)

func TestASlowQueryIsNotTakenForAFrozenServer(t *testing.T) {
	t.Parallel()
	db := openerOf(t, sqldb.OpenPostgres, testenv.Postgres(t).NewDatabase(t))()
	// That is longer than it takes to give up on a frozen one.
	if _, err := db.Exec(t.Context(), "SELECT pg_sleep(10)"); err != nil {
		t.Error(err)
	}
}

func TestOpeningTellsAnOutageFromAWrongURL(t *testing.T) {
	t.Parallel()
	server := testenv.Postgres(t)
	for _, url := range []string{strings.Replace(server.URL, "/postgres?", "/missing?", 1), strings.Replace(server.URL, "postgres@", "stranger@", 1)} {
		if _, err := sqldb.OpenPostgres(t.Context(), url); err == nil || fault.Unavailable(err) {
			t.Errorf("%s gave %v", url, err)
		}
	}
	server.Stop()
	if _, err := sqldb.OpenPostgres(t.Context(), server.URL); !fault.Unavailable(err) {
		t.Errorf("a server that is down gave %v", err)
	}
}

func TestNoCallFailsForARestartThatIsOver(t *testing.T) {
	t.Parallel()
	server := testenv.Postgres(t)
	db := openerOf(t, sqldb.OpenPostgres, server.NewDatabase(t))()
	if err := errors.Join(db.Ping(t.Context()), server.Restart()); err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec(t.Context(), "SELECT 1"); err != nil {
		t.Error(err)
	}
}
