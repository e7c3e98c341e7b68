// Package sqldb lets one store run on SQLite and on PostgreSQL.
//
// Queries number their arguments $1, $2 and so on, and may use a small dialect:
//
//	{now}          the database's clock, in microseconds since 1970
//	{text}         a text column that sorts by bytes
//	{for update}   row locks, which SQLite's single writer does not need
//	{for share}
//	{skip locked}  FOR UPDATE SKIP LOCKED
package sqldb

import (
	"context"
	"errors"
	"strings"
	"sync"
)

// ErrNoRows is what One returns when a query finds nothing.
var ErrNoRows = errors.New("no rows")

// Row is one row of a result.
type Row interface {
	Scan(dest ...any) error
}

// Querier is a database or a transaction. Errors that mean "try again later" wrap fault.ErrUnavailable.
type Querier interface {
	// Exec runs a statement and returns how many rows it changed.
	Exec(ctx context.Context, query string, args ...any) (int64, error)
	// Each calls visit for every row. Outside a transaction the query must only read.
	Each(ctx context.Context, visit func(Row) error, query string, args ...any) error
}

// Statement is one statement of a batch.
type Statement struct {
	Query string
	Args  []any
}

// DB is an open database. Every commit is flushed to disk before it is reported.
type DB interface {
	Querier
	// Tx runs do in a transaction that may write, and commits it if do returns nil.
	Tx(ctx context.Context, do func(Querier) error) error
	// Batch runs the statements in one transaction, with one round trip, and returns how many rows each changed.
	Batch(ctx context.Context, statements []Statement) ([]int64, error)
	// Reserved is for the few short statements that must not queue behind the others for a connection.
	Reserved() Querier
	// Writers is how many transactions are worth running at once.
	Writers() int
	Pool() Pool
	Ping(ctx context.Context) error
	Close() error

	// Snapshot runs do on the database as it is now, for however long that takes, and holds up no writer.
	// One snapshot is open at a time among all processes.
	Snapshot(ctx context.Context, do func(Querier) error) error
	// InSnapshot reports whether any process has a snapshot open. If not, every later one sees what has been committed so far.
	InSnapshot(ctx context.Context) (bool, error)

	// migrates reports whether Migrate may change the tables.
	migrates() bool
}

// One scans the first row of a query with scan, or returns ErrNoRows.
func One[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) (T, error) {
	rows, err := All(ctx, q, scan, query, args...)
	if err == nil && len(rows) == 0 {
		err = ErrNoRows
	}
	if err != nil {
		var none T
		return none, err
	}
	return rows[0], nil
}

// All scans every row of a query with scan.
func All[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	var rows []T
	err := q.Each(ctx, func(row Row) error {
		item, err := scan(row)
		rows = append(rows, item)
		return err
	}, query, args...)
	return rows, err
}

// Column scans a row that has one column.
func Column[T any](row Row) (T, error) {
	var v T
	err := row.Scan(&v)
	return v, err
}

// Statements of this package's own that each dialect spells out.
const (
	// lockSchema keeps other migrations out until the transaction ends.
	lockSchema = "{lock schema}"
	// beginLoad prepares a transaction to last.
	beginLoad  = "{begin load}"
	listTables = "{list tables}"
)

type dialect struct {
	replacer *strings.Replacer
	known    sync.Map
}

func (d *dialect) sql(query string) string {
	if known, ok := d.known.Load(query); ok {
		return known.(string)
	}
	rewritten := d.replacer.Replace(query)
	d.known.Store(query, rewritten)
	return rewritten
}
