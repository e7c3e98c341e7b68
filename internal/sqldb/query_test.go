package sqldb_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func testValues(t *testing.T, open opener) {
	db := withItems(t, open)
	for name, data := range map[string][]byte{"Zoë {now} $1": {0, 0xff}, "007": {}, "1e3": []byte("12")} {
		must(db.Exec(t.Context(), "INSERT INTO items (data, n, name) VALUES ($3, $2, $1)", name, int64(math.MaxInt64), data))
		want(t, db, name, "SELECT name FROM items WHERE name = $1 AND name >= $1 AND data IS NOT NULL", name)
		want(t, db, int64(math.MaxInt64), "SELECT n FROM items WHERE name = $1", name)
		if got := must(sqldb.One(t.Context(), db, sqldb.Column[[]byte], "SELECT data FROM items WHERE name = $1", name)); !slices.Equal(got, data) {
			t.Errorf("%q came back as %q", data, got)
		}
	}
	if _, err := sqldb.One(t.Context(), db, sqldb.Column[int], "SELECT n FROM items WHERE n = 0"); !errors.Is(err, sqldb.ErrNoRows) {
		t.Errorf("with no rows: %v", err)
	}
	enough, visits := errors.New("enough"), 0
	if err := db.Each(t.Context(), func(sqldb.Row) error { visits++; return enough }, "SELECT n FROM items"); !errors.Is(err, enough) || visits != 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
}

func testDialect(t *testing.T, open opener) {
	db := withItems(t, open)
	names := []string{"B", "Z", "_", "a", "é"}
	for _, name := range slices.Backward(names) {
		must(db.Exec(t.Context(), "INSERT INTO items (name, n) VALUES ($1, {now})", name))
	}
	if got := must(sqldb.All(t.Context(), db, sqldb.Column[string], "SELECT name FROM items ORDER BY name {for share}")); !slices.Equal(got, names) {
		t.Errorf("text sorts as %q", got)
	}
	// In microseconds, the years 2001 to 2286 have 16 digits.
	want(t, db, 16, "SELECT length(CAST(n AS TEXT)) FROM items {skip locked}")
}

func testTransactions(t *testing.T, open opener) {
	db := withItems(t, open)
	refusal := fault.Refused("NO", "no")
	err := db.Tx(t.Context(), func(tx sqldb.Querier) error {
		must(tx.Exec(t.Context(), insert, "a", 1))
		want(t, tx, 1, count)
		want(t, db, 0, count)
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	func() {
		defer func() { _ = recover() }()
		_ = db.Tx(t.Context(), func(tx sqldb.Querier) error { panic(must(tx.Exec(t.Context(), insert, "a", 2))) })
	}()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 {
		if _, err := db.Exec(cancelled, insert, "a", 3); !errors.Is(err, context.Canceled) {
			t.Fatalf("a cancelled write gave %v", err)
		}
	}
	if err := db.Tx(t.Context(), func(tx sqldb.Querier) error { _, err := tx.Exec(t.Context(), insert, "a", 4); return err }); err != nil {
		t.Error(err)
	}
	want(t, open(), 4, "SELECT n FROM items")
}

func testBatches(t *testing.T, open opener) {
	db := withItems(t, open)
	add := func(name string) sqldb.Statement { return sqldb.Statement{Query: insert, Args: []any{name, 1}} }
	changed, err := db.Batch(t.Context(), []sqldb.Statement{add("a"), add("b"), {Query: "UPDATE items SET n = 2"}, {Query: "DELETE FROM items WHERE n = 1"}})
	if !slices.Equal(changed, []int64{1, 1, 2, 0}) || err != nil {
		t.Errorf("got %v, %v", changed, err)
	}
	if _, err := db.Batch(t.Context(), []sqldb.Statement{add("c"), add("a"), add("d")}); err == nil || fault.Unavailable(err) {
		t.Errorf("a repeated key gave %v", err)
	}
	must(db.Batch(t.Context(), nil))
	want(t, db, 2, count)
}

func testRowLocks(t *testing.T, open opener) {
	const writers, rounds = 4, 10
	handles := []sqldb.DB{withItems(t, open), open()}
	must(handles[0].Exec(t.Context(), insert, "counter", 0))
	increment := func(tx sqldb.Querier) error {
		n, err := sqldb.One(t.Context(), tx, sqldb.Column[int], "SELECT n FROM items {for update}")
		if err == nil {
			_, err = tx.Exec(t.Context(), "UPDATE items SET n = $1", n+1)
		}
		return err
	}
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			for range rounds {
				if err := handles[i%2].Tx(t.Context(), increment); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	want(t, handles[0], writers*rounds, "SELECT n FROM items")
}
