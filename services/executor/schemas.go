package executor

import (
	"context"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// Schemas lists the service's tables, for migrations and backups.
func Schemas() []sqldb.Schema { return []sqldb.Schema{store.Schema()} }

// Restored ends the leases that came with an archive, so that the runs which were under way are taken over at once.
func Restored(ctx context.Context, db sqldb.Querier) error { return store.EndLeases(ctx, db) }
