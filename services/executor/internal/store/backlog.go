package store

import (
	"context"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// Each count in this file has a partial index, so that the runs which have ended cost it nothing.

// Unfinished counts the runs that have an owner, those that wait, and the pending approvals.
func (s *Store) Unfinished(ctx context.Context) (running, waiting, approvals int64, err error) {
	// 3 is WAITING, and 1 PENDING.
	err = s.db.Each(ctx, func(row sqldb.Row) error { return row.Scan(&running, &waiting, &approvals) }, `SELECT
		(SELECT count(*) FROM runs WHERE owner IS NOT NULL),
		(SELECT count(*) FROM runs WHERE state = 3),
		(SELECT count(*) FROM approvals WHERE state = 1)`)
	return running, waiting, approvals, err
}

// Queue is a workspace that has due runs.
type Queue struct {
	Workspace    string
	Due, Running int64
	// Oldest is how long the first of them has been due.
	Oldest time.Duration
}

// Queues lists the workspaces that have due runs.
func (s *Store) Queues(ctx context.Context) ([]Queue, error) {
	// 2 is RUNNING. The condition of the partial index is spelt out.
	return sqldb.All(ctx, s.db, func(row sqldb.Row) (q Queue, err error) {
		var micros int64
		err = row.Scan(&q.Workspace, &q.Due, &micros, &q.Running)
		q.Oldest = time.Duration(micros) * time.Microsecond
		return q, err
	}, `SELECT workspace, count(*), {now} - min(due_at),
			(SELECT count(*) FROM runs AS driven WHERE driven.workspace = runs.workspace AND state = 2 AND state <> 4 AND owner IS NOT NULL)
		FROM runs WHERE `+claimable+` GROUP BY workspace`, engine.Version)
}
