package sqldb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	defaultConnections = 16
	migrationLock      = 0x68656164 // any number that all replicas share
	// A connection that was idle for longer may have outlived its server, and would fail a call after the outage is over.
	quickestRestart = 50 * time.Millisecond
)

type postgres struct {
	postgresQuerier
	pool, reserved *pgxpool.Pool
}

// OpenPostgres connects to the database at a postgres:// URL, which may set pool_max_conns.
func OpenPostgres(ctx context.Context, url string) (DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	// A frozen replica must not keep its row locks past its lease.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
	config.ConnConfig.DialFunc = new(sockets).dial
	config.ShouldPing = func(_ context.Context, c pgxpool.ShouldPingParams) bool { return c.IdleDuration > quickestRestart }
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		// A wrong password or a missing database is a fault in the URL, which waiting does not cure.
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.Code[:2] == "28" || refusal.Code[:2] == "3D") {
			return nil, err
		}
		return nil, postgresError(err)
	}
	single := config.Copy()
	single.MaxConns, single.MinConns, single.MinIdleConns = 1, 0, 0
	reserved, err := pgxpool.NewWithConfig(ctx, single)
	if err != nil {
		pool.Close()
		return nil, err
	}
	d := &dialect{replacer: strings.NewReplacer(
		"{now}", "(extract(epoch FROM statement_timestamp()) * 1000000)::bigint",
		"{text}", `TEXT COLLATE "C"`,
		"{for update}", "FOR UPDATE",
		"{for share}", "FOR SHARE",
		"{skip locked}", "FOR UPDATE SKIP LOCKED",
		lockSchema, fmt.Sprintf("SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(%d)", migrationLock),
		beginLoad, "SET LOCAL idle_in_transaction_session_timeout = 0",
		listTables, "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()",
	)}
	return &postgres{postgresQuerier{pool, d}, pool, reserved}, nil
}

func (p *postgres) Tx(ctx context.Context, do func(Querier) error) error {
	return postgresError(pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error { return do(postgresQuerier{tx, p.dialect}) }))
}

func (p *postgres) Batch(ctx context.Context, statements []Statement) ([]int64, error) {
	batch := &pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, len(statements))}
	for _, s := range statements {
		batch.Queue(p.dialect.sql(s.Query), s.Args...)
	}
	results := p.pool.SendBatch(ctx, batch)
	changed := make([]int64, len(statements))
	for i := range changed {
		tag, err := results.Exec()
		if err != nil {
			break // Close reports it.
		}
		changed[i] = tag.RowsAffected()
	}
	return changed, postgresError(results.Close())
}

func (p *postgres) Reserved() Querier              { return postgresQuerier{p.reserved, p.dialect} }
func (p *postgres) Writers() int                   { return 2 }
func (p *postgres) Ping(ctx context.Context) error { return postgresError(p.pool.Ping(ctx)) }

func (p *postgres) Close() error {
	p.pool.Close()
	p.reserved.Close()
	return nil
}

func (p *postgres) migrates() bool { return true }

type postgresQuerier struct {
	conn interface {
		Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
		CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
	}
	dialect *dialect
}

func (q postgresQuerier) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	tag, err := q.conn.Exec(ctx, q.dialect.sql(query), args...)
	return tag.RowsAffected(), postgresError(err)
}

func (q postgresQuerier) Each(ctx context.Context, visit func(Row) error, query string, args ...any) error {
	rows, err := q.conn.Query(ctx, q.dialect.sql(query), args...)
	if err != nil {
		return postgresError(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return postgresError(rows.Err())
}

// postgresError marks lost connections, deadlocks, exhausted resources and shutdowns as passing.
func postgresError(err error) error {
	if err == nil || errors.Is(err, fault.ErrUnavailable) {
		return err
	}
	_, passing := errors.AsType[net.Error](err)
	passing = passing || errors.Is(err, pgconn.ErrConnClosed)
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err) {
		passing = true
	} else if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch server.Code[:2] {
		case "08", "25", "40", "53", "57", "58":
			passing = true
		}
	}
	if passing {
		return fmt.Errorf("database %w: %w", fault.ErrUnavailable, err)
	}
	return err
}
