package sqldb

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Loader is one transaction, which may last for hours, in the form of a database. Whatever is done through it,
// migrations included, commits or rolls back together. It is for one goroutine.
type Loader struct {
	Querier
	db DB
}

// Load runs do in one transaction while no other process migrates, and commits it if do returns nil.
func Load(ctx context.Context, db DB, do func(*Loader) error) error {
	return db.Tx(ctx, func(tx Querier) error {
		if _, err := tx.Exec(ctx, lockSchema); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, beginLoad); err != nil {
			return err
		}
		return do(&Loader{tx, db})
	})
}

// Insert adds the rows that next returns, until that is nil, and says how many there were.
func (l *Loader) Insert(ctx context.Context, table Table, next func() ([]any, error)) (count int64, err error) {
	if q, ok := l.Querier.(postgresQuerier); ok {
		return q.copyRows(ctx, table, next)
	}
	insert := `INSERT INTO "` + table.Name + `" ("` + strings.Join(table.names(), `", "`) + `") VALUES (` + Placeholders(len(table.Columns)) + `)`
	for ; ; count++ {
		row, err := next()
		if row == nil || err != nil {
			return count, err
		}
		if _, err := l.Exec(ctx, insert, row...); err != nil {
			return count, err
		}
	}
}

// Tx implements DB.
func (l *Loader) Tx(_ context.Context, do func(Querier) error) error { return do(l.Querier) }

// Batch implements DB.
func (l *Loader) Batch(ctx context.Context, statements []Statement) ([]int64, error) {
	changed := make([]int64, len(statements))
	return changed, execAll(ctx, l, statements, changed)
}

// Reserved implements DB.
func (l *Loader) Reserved() Querier { return l }

// Writers implements DB.
func (l *Loader) Writers() int { return 1 }

// Pool implements DB.
func (l *Loader) Pool() Pool { return l.db.Pool() }

// Ping implements DB.
func (l *Loader) Ping(context.Context) error { return nil }

// Close implements DB. The transaction ends with Load.
func (l *Loader) Close() error { return nil }

// Snapshot implements DB.
func (l *Loader) Snapshot(_ context.Context, do func(Querier) error) error { return do(l.Querier) }

// InSnapshot implements DB.
func (l *Loader) InSnapshot(context.Context) (bool, error) { return false, nil }

func (l *Loader) migrates() bool { return true }

func execAll(ctx context.Context, tx Querier, statements []Statement, changed []int64) (err error) {
	for i := 0; i < len(statements) && err == nil; i++ {
		changed[i], err = tx.Exec(ctx, statements[i].Query, statements[i].Args...)
	}
	return err
}

// Placeholders returns "$1, $2" and so on, up to count.
func Placeholders(count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprint("$", i+1)
	}
	return strings.Join(list, ", ")
}

func (q postgresQuerier) copyRows(ctx context.Context, table Table, next func() ([]any, error)) (int64, error) {
	var failed error // The server would only give it back as text.
	count, err := q.conn.CopyFrom(ctx, pgx.Identifier{table.Name}, table.names(), pgx.CopyFromFunc(func() (row []any, _ error) {
		row, failed = next()
		return row, failed
	}))
	if failed != nil {
		return 0, failed
	}
	if err == nil && count > 0 {
		// Until then, the planner would take the table for an empty one.
		_, err = q.conn.Exec(ctx, "ANALYZE "+pgx.Identifier{table.Name}.Sanitize())
	}
	return count, postgresError(err)
}
