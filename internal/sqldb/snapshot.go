package sqldb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
)

// backupLock is held for as long as a snapshot is open.
const backupLock = migrationLock + 1

func (p *postgres) Snapshot(ctx context.Context, do func(Querier) error) error {
	conn, err := pgx.ConnectConfig(ctx, p.pool.Config().ConnConfig)
	if err != nil {
		return postgresError(err)
	}
	defer conn.Close(ctx) // That ends the transaction and releases the lock.
	q := postgresQuerier{conn, p.dialect}
	for _, statement := range []string{
		"SET idle_in_transaction_session_timeout = 0", "SET statement_timeout = 0",
		fmt.Sprintf("SELECT pg_advisory_lock(%d)", backupLock),
		"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "SELECT 1",
	} {
		if _, err := q.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if err := do(q); err != nil {
		return err
	}
	// The server notices a closed connection only a little later.
	_, err = q.Exec(ctx, "SELECT pg_advisory_unlock_all()")
	return err
}

func (p *postgres) InSnapshot(ctx context.Context) (bool, error) {
	return One(ctx, p, Column[bool], "SELECT NOT pg_try_advisory_xact_lock_shared($1)", backupLock)
}

func (s *sqlite) Snapshot(ctx context.Context, do func(Querier) error) (err error) {
	lock := flock.New(s.lockFile + ".backup")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return err
	}
	q := &sqliteQuerier{prepare: conn.PrepareContext, dialect: s.reader.dialect}
	defer func() { err = errors.Join(err, q.close(), conn.Close()) }()
	if _, err := q.Exec(ctx, "BEGIN DEFERRED"); err != nil {
		return err
	}
	defer func() { _, _ = q.Exec(ctx, "ROLLBACK") }() // It has written nothing.
	// The first read fixes what the transaction sees.
	if _, err := All(ctx, q, Column[string], listTables); err != nil {
		return err
	}
	return do(q)
}

func (s *sqlite) InSnapshot(context.Context) (bool, error) {
	lock := flock.New(s.lockFile + ".backup")
	free, err := lock.TryRLock()
	return !free, errors.Join(err, lock.Close())
}
