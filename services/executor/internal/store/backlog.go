package store

import (
	"context"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// Backlog counts the runs that have not ended. Each count has a partial index, so runs that have ended cost it nothing.
func (s *Store) Backlog(ctx context.Context) (telemetry.Backlog, error) {
	// 3 is WAITING, and 1 PENDING.
	return sqldb.One(ctx, s.db, func(row sqldb.Row) (b telemetry.Backlog, err error) {
		var micros int64
		err = row.Scan(&b.Due, &micros, &b.Running, &b.Waiting, &b.Approvals)
		b.OldestDue = time.Duration(micros) * time.Microsecond
		return b, err
	}, `SELECT count(*), coalesce({now} - min(due_at), 0),
			(SELECT count(*) FROM runs WHERE owner IS NOT NULL),
			(SELECT count(*) FROM runs WHERE state = 3),
			(SELECT count(*) FROM approvals WHERE state = 1)
		FROM runs WHERE `+claimable, engine.Version)
}
