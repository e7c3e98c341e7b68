package sqldb_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

const addTwo = "INSERT INTO items (name, n) VALUES ('a', 1); INSERT INTO items (name, n) VALUES ('b', 1);"

func testMigrations(t *testing.T, open opener) {
	db := withItems(t, open)
	for range 2 {
		if err := sqldb.Migrate(t.Context(), db, "test", migrations(createItems, addTwo)); err != nil {
			t.Fatal(err)
		}
	}
	want(t, db, 2, count)
	if err := sqldb.Migrate(t.Context(), db, "test", migrations(createItems)); err == nil || !strings.Contains(err.Error(), "upgrade Headrace") {
		t.Errorf("an older release got %v", err)
	}
	if err := sqldb.Migrate(t.Context(), db, "other", migrations("CREATE TABLE others (n BIGINT);")); err != nil {
		t.Fatal(err)
	}
	want(t, db, 0, "SELECT count(*) FROM others")
}

func testRollingUpgrade(t *testing.T, open opener) {
	const additive = "-- additive\nALTER TABLE items ADD COLUMN note TEXT;"
	db := open()
	checking := sqldb.WithoutMigrations(db)
	for i, step := range []struct {
		db      sqldb.DB
		scripts []string
		refusal string
	}{
		{checking, []string{createItems}, "at version 0, and this release needs 1; run 'headrace migrate'"},
		{db, []string{createItems}, ""},
		{checking, []string{createItems, additive}, "at version 1, and this release needs 2"},
		{db, []string{createItems, additive}, ""},
		{checking, []string{createItems}, ""},
		{db, []string{createItems}, ""},
		{db, []string{createItems, additive, addTwo, "-- additive\nCREATE TABLE more (n BIGINT);"}, ""},
		{checking, []string{createItems, additive}, "upgrade Headrace"},
		{checking, []string{createItems, additive, addTwo}, ""},
	} {
		err := sqldb.Migrate(t.Context(), step.db, "test", migrations(step.scripts...))
		if (err == nil) != (step.refusal == "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
			t.Errorf("step %d: got %v, want %q", i, err, step.refusal)
		}
	}
}

func testFailedMigration(t *testing.T, open opener) {
	db := open()
	if err := sqldb.Migrate(t.Context(), db, "test", migrations(createItems, addTwo+addTwo)); err == nil || !strings.Contains(err.Error(), "the test tables") {
		t.Errorf("got %v", err)
	}
	want(t, db, 0, count)
	if err := sqldb.Migrate(t.Context(), db, "test", migrations(createItems, addTwo)); err != nil {
		t.Errorf("once it is mended: %v", err)
	}
	want(t, db, 2, count)
}

func testConcurrentMigrations(t *testing.T, open opener) {
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() {
			if err := sqldb.Migrate(t.Context(), open(), "test", migrations(createItems, addTwo)); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	want(t, open(), 2, count)
}
