package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	driver "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/headrace-dev/headrace/internal/fault"
)

const sqliteReaders = 4

// sqlite reads on a pool, and writes on one connection that its goroutines take in turn.
// Other processes may have the same file open.
type sqlite struct {
	pool     *sql.DB
	reader   *sqliteQuerier
	writer   *sqliteQuerier
	conn     *sql.Conn
	turn     chan struct{}
	lockFile string
}

// OpenSQLite opens the database file at an absolute path, and makes it if it is missing.
func OpenSQLite(ctx context.Context, path string) (DB, error) {
	options := url.Values{"_pragma": {"busy_timeout(30000)", "synchronous(FULL)"}, "_txlock": {"immediate"}}
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(sqliteReaders + 1)
	pool.SetMaxIdleConns(sqliteReaders + 1)
	d := sqliteDialect()
	s := &sqlite{pool: pool, turn: make(chan struct{}, 1), lockFile: path + ".lock"}
	s.reader = &sqliteQuerier{prepare: pool.PrepareContext, dialect: d}
	// Changing the journal mode does not wait for other processes, so it happens under the lock.
	err = s.exclusive(func() error {
		if s.conn, err = pool.Conn(ctx); err == nil {
			_, err = s.conn.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	s.writer = &sqliteQuerier{prepare: s.conn.PrepareContext, dialect: d}
	return s, nil
}

func sqliteDialect() *dialect {
	return &dialect{replacer: strings.NewReplacer(
		"{now}", "CAST(unixepoch('subsec') * 1000000 AS INTEGER)",
		"{text}", "TEXT",
		"{for update}", "", "{for share}", "", "{skip locked}", "",
		lockSchema, "SELECT 1", // A transaction that may write is alone already.
		beginLoad, "PRAGMA cache_size = -32768",
		listTables, "SELECT name FROM sqlite_schema WHERE type = 'table'",
	)}
}

func (s *sqlite) migrates() bool { return true }

func (s *sqlite) Each(ctx context.Context, visit func(Row) error, query string, args ...any) error {
	return s.reader.Each(ctx, visit, query, args...)
}

func (s *sqlite) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	changed, err := s.Batch(ctx, []Statement{{query, args}})
	return changed[0], err
}

func (s *sqlite) Batch(ctx context.Context, statements []Statement) ([]int64, error) {
	changed := make([]int64, len(statements))
	return changed, s.Tx(ctx, func(tx Querier) error { return execAll(ctx, tx, statements, changed) })
}

func (s *sqlite) Tx(ctx context.Context, do func(Querier) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, err := s.writer.Exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = s.writer.Exec(ctx, "ROLLBACK") // SQLite may have rolled back by itself.
		}
	}()
	if err := do(s.writer); err != nil {
		return err
	}
	_, err := s.writer.Exec(ctx, "COMMIT")
	committed = err == nil
	return err
}

func (s *sqlite) Reserved() Querier              { return s }
func (s *sqlite) Writers() int                   { return 1 }
func (s *sqlite) Ping(ctx context.Context) error { return s.pool.PingContext(ctx) }

func (s *sqlite) Close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	return errors.Join(s.writer.close(), s.reader.close(), s.conn.Close(), s.pool.Close())
}

func (s *sqlite) exclusive(do func() error) error {
	lock := flock.New(s.lockFile)
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(do(), lock.Unlock())
}

// sqliteQuerier prepares each query once. Statements are short, so they are not
// interrupted: following a context costs the driver a goroutine for each.
type sqliteQuerier struct {
	prepare    func(context.Context, string) (*sql.Stmt, error)
	dialect    *dialect
	statements sync.Map
}

func (q *sqliteQuerier) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := q.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	prepared, err := q.prepare(ctx, q.dialect.sql(query))
	if err != nil {
		return nil, sqliteError(err)
	}
	if known, raced := q.statements.LoadOrStore(query, prepared); raced {
		return known.(*sql.Stmt), prepared.Close()
	}
	return prepared, nil
}

func (q *sqliteQuerier) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	ctx = context.WithoutCancel(ctx)
	statement, err := q.statement(ctx, query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(ctx, args...)
	if err != nil {
		return 0, sqliteError(err)
	}
	return result.RowsAffected()
}

func (q *sqliteQuerier) Each(ctx context.Context, visit func(Row) error, query string, args ...any) error {
	ctx = context.WithoutCancel(ctx)
	statement, err := q.statement(ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return sqliteError(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return sqliteError(rows.Err())
}

func (q *sqliteQuerier) close() (err error) {
	for _, statement := range q.statements.Range {
		err = errors.Join(err, statement.(*sql.Stmt).Close())
	}
	return err
}

// sqliteError marks a busy file, a full disk and a failed read or write as passing.
func sqliteError(err error) error {
	if cause, ok := errors.AsType[*driver.Error](err); ok {
		switch cause.Code() & 0xff {
		case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
			return fmt.Errorf("database %w: %w", fault.ErrUnavailable, err)
		}
	}
	return err
}
