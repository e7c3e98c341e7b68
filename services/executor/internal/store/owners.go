package store

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// Join registers an executor for the length of a lease, on the database's clock.
func (s *Store) Join(ctx context.Context, executor string, lease time.Duration) error {
	_, err := s.db.Exec(ctx, `INSERT INTO executors (id, expires_at) VALUES ($1, {now} + $2)`, executor, lease.Microseconds())
	return err
}

// Heartbeat renews a lease. It reports false if that has expired, after which the id is of no more use.
func (s *Store) Heartbeat(ctx context.Context, executor string, lease time.Duration) (bool, error) {
	changed, err := s.db.Reserved().Exec(ctx, `UPDATE executors SET expires_at = {now} + $2 WHERE id = $1 AND expires_at > {now}`, executor, lease.Microseconds())
	return changed > 0, err
}

// Leave ends a lease at once.
func (s *Store) Leave(ctx context.Context, executor string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM executors WHERE id = $1`, executor)
	return err
}

// HasExecutors reports whether some executor is known to hold a lease.
func (s *Store) HasExecutors(ctx context.Context) bool {
	_, err := sqldb.One(ctx, s.db, sqldb.Column[string], `SELECT id FROM executors WHERE expires_at > {now} LIMIT 1`)
	return err == nil
}

// 1 is QUEUED.
const disown = `UPDATE runs SET owner = NULL, epoch = epoch + 1, state = 1, due_at = {now}`

// Sweep makes the runs of executors without a lease due, and returns how many there were.
func (s *Store) Sweep(ctx context.Context) (int64, error) {
	const orphans = `SELECT id FROM runs WHERE owner IS NOT NULL AND owner NOT IN (SELECT id FROM executors WHERE expires_at > {now})`
	// On SQLite, reading first keeps idle processes out of each other's way.
	if _, err := sqldb.One(ctx, s.db, sqldb.Column[string], orphans+` LIMIT 1`); err != nil {
		if errors.Is(err, sqldb.ErrNoRows) {
			return 0, nil
		}
		return 0, err
	}
	changed, err := s.db.Batch(ctx, []sqldb.Statement{
		{Query: disown + ` WHERE id IN (` + orphans + ` {skip locked})`},
		{Query: `DELETE FROM executors WHERE expires_at < {now}`},
	})
	if err != nil {
		return 0, err
	}
	return changed[0], nil
}

// Abandon gives up a run that its owner cannot go on with. It is due again after a pause.
func (s *Store) Abandon(ctx context.Context, run *Run, pause time.Duration) error {
	_, err := s.db.Exec(ctx, disown+` + $3 WHERE id = $1 AND epoch = $2 AND owner IS NOT NULL`, run.ID, run.Epoch, pause.Microseconds())
	return err
}

// Ever has NextDue pass over no run.
const Ever time.Duration = math.MaxInt64

// NextDue returns how long it is until a run is due, which is negative if one is, or sqldb.ErrNoRows.
// It passes over the runs that were due longer ago than a time.
func (s *Store) NextDue(ctx context.Context, ago time.Duration) (time.Duration, error) {
	micros, err := sqldb.One(ctx, s.db, sqldb.Column[int64],
		`SELECT due_at - {now} FROM runs WHERE due_at IS NOT NULL AND due_at > {now} - $2 AND engine <= $1 ORDER BY due_at LIMIT 1`, engine.Version, ago.Microseconds())
	return time.Duration(micros) * time.Microsecond, err
}

// Only a run without an owner has a due_at.
const claimable = `due_at IS NOT NULL AND due_at <= {now} AND engine <= $1`

// NextWorkspace returns the first workspace after one that has a due run, or sqldb.ErrNoRows.
// It reads one run of each workspace on the way, however many are queued or wait for a timer.
func (s *Store) NextWorkspace(ctx context.Context, after string) (string, error) {
	first := func(after string) string {
		return `id = (SELECT id FROM runs WHERE due_at IS NOT NULL AND engine <= $1 AND workspace > ` + after + ` ORDER BY workspace, due_at LIMIT 1)`
	}
	return sqldb.One(ctx, s.db, sqldb.Column[string], `WITH RECURSIVE firsts (name, due) AS (SELECT workspace, due_at FROM runs WHERE `+first("$2")+`
		UNION ALL SELECT workspace, due_at FROM firsts CROSS JOIN runs WHERE due > {now} AND `+first("name")+`)
		SELECT name FROM firsts WHERE due <= {now}`, engine.Version, after)
}

const longestDue = `workspace = $3 ORDER BY due_at LIMIT $4`

// Claim takes up to count of a workspace's due runs for an executor, those due longest first.
func (s *Store) Claim(ctx context.Context, executor, workspace string, count int) ([]*Run, error) {
	return s.claim(ctx, longestDue, executor, workspace, count)
}

// ClaimRun takes one run if it is due. The list is empty otherwise.
func (s *Store) ClaimRun(ctx context.Context, executor, id string) ([]*Run, error) {
	return s.claim(ctx, `id = $3`, executor, id)
}

func (s *Store) claim(ctx context.Context, which string, args ...any) (runs []*Run, err error) {
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		runs, err = claimIn(ctx, tx, which, args...)
		return err
	})
	return runs, err
}

func claimIn(ctx context.Context, tx sqldb.Querier, which string, args ...any) ([]*Run, error) {
	// 2 is RUNNING.
	return sqldb.All(ctx, tx, scanRun, `WITH chosen AS MATERIALIZED (SELECT id FROM runs WHERE `+claimable+` AND `+which+` {skip locked})
		UPDATE runs SET owner = $2, epoch = epoch + 1, state = 2, due_at = NULL WHERE id IN (SELECT id FROM chosen) RETURNING `+withSpec,
		append([]any{engine.Version}, args...)...)
}

// Holding is a run that an executor owns.
type Holding struct {
	ID               string
	Epoch, SignalSeq int64
}

// Holdings lists the runs that an executor owns.
func (s *Store) Holdings(ctx context.Context, executor string) ([]Holding, error) {
	return sqldb.All(ctx, s.db, func(row sqldb.Row) (h Holding, err error) {
		err = row.Scan(&h.ID, &h.Epoch, &h.SignalSeq)
		return h, err
	}, `SELECT id, epoch, signal_seq FROM runs WHERE owner = $1 AND owner IS NOT NULL`, executor)
}
