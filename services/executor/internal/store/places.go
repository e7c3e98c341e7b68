package store

import (
	"context"
	"errors"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

const (
	// lockWorkspace makes the transactions that count a workspace's runs take turns, on every replica.
	lockWorkspace = `INSERT INTO workspace_locks (workspace) VALUES ($1) ON CONFLICT (workspace) DO UPDATE SET workspace = $1`
	// 1 is QUEUED and 2 RUNNING. The condition of the partial index is spelt out.
	countQueued  = `SELECT count(*) FROM (SELECT 1 FROM runs WHERE workspace = $1 AND state = 1 AND state <> 4 LIMIT $2) AS counted`
	countRunning = `SELECT count(*) FROM runs WHERE workspace = $1 AND state = 2 AND state <> 4 AND owner IS NOT NULL`
)

// Arrival is a new run that may have to queue.
type Arrival struct {
	// Commit inserts the run.
	*Commit
	// Executor takes the run if the workspace's limit allows that. It is empty if no executor has room.
	Executor string
	// MaxRunning and MaxQueued are the workspace's limits; 0 for none.
	MaxRunning, MaxQueued int
	// Queued is how many runs were queued before this one. If it is not negative, they are not counted again.
	Queued int
	// Event is what triggered the run, or nil.
	Event *TriggerEvent
}

// Arrive inserts a run, as its executor's or as queued, and reports false if the queue has no room for it.
// A run goes to its executor only if none is queued ahead of it. The error is ErrDuplicate if the request_id has been used
// or the event has a receipt, and ErrOverlap if the event is skipped.
func (s *Store) Arrive(ctx context.Context, a *Arrival) (accepted bool, err error) {
	run, skipped := a.Run, false
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		free, err := placesLeft(ctx, tx, run.Workspace, a.MaxRunning, 1)
		if err == nil && a.Queued < 0 {
			a.Queued, err = sqldb.One(ctx, tx, sqldb.Column[int], countQueued, run.Workspace, max(a.MaxQueued, 1))
		}
		switch {
		case err != nil:
			return err
		case a.Executor != "" && free > 0 && a.Queued == 0:
			run.Owner, run.Epoch, run.State = a.Executor, 1, executorv1.Run_RUNNING
		case a.MaxQueued > 0 && a.Queued >= a.MaxQueued:
			return nil
		default:
			run.State, run.DueAt = executorv1.Run_QUEUED, run.CreatedAt
		}
		if a.Event != nil {
			taken, err := a.Event.take(ctx, tx, run)
			if skipped = !taken; skipped || err != nil {
				return err
			}
		}
		err = a.insert(ctx, tx)
		accepted = err == nil
		return err
	})
	switch {
	case err == nil && skipped:
		return false, ErrOverlap
	case err != nil && accepted && a.Event != nil:
		return false, errors.Join(ErrUncertain, err)
	}
	return accepted, err
}

func (c *Commit) insert(ctx context.Context, tx sqldb.Querier) error {
	var e encoder
	statements := c.statements(nil, &e)
	if e.err != nil {
		return e.err
	}
	for i, statement := range statements {
		changed, err := tx.Exec(ctx, statement.Query, statement.Args...)
		if err != nil {
			return err
		}
		if i == c.decisive && changed == 0 {
			return ErrDuplicate
		}
	}
	return nil
}

// placesLeft locks a workspace, and returns how many of count more runs its limit lets run.
func placesLeft(ctx context.Context, tx sqldb.Querier, workspace string, maxRunning, count int) (int, error) {
	if _, err := tx.Exec(ctx, lockWorkspace, workspace); err != nil || maxRunning == 0 {
		return count, err
	}
	running, err := sqldb.One(ctx, tx, sqldb.Column[int], countRunning, workspace)
	return max(0, min(count, maxRunning-running)), err
}

// ClaimWithin is Claim for a workspace of which at most maxRunning runs may have an owner.
func (s *Store) ClaimWithin(ctx context.Context, executor, workspace string, count, maxRunning int) (runs []*Run, err error) {
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		if count, err = placesLeft(ctx, tx, workspace, maxRunning, count); err == nil && count > 0 {
			runs, err = claimIn(ctx, tx, longestDue, executor, workspace, count)
		}
		return err
	})
	return runs, err
}

// ClaimCancelled takes one run if it is due and has been cancelled. The list is empty otherwise.
func (s *Store) ClaimCancelled(ctx context.Context, executor, id string) ([]*Run, error) {
	return s.claim(ctx, `id = $3 AND cancelled`, executor, id)
}
