package store

import (
	"context"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Schema is the package's tables.
func Schema() sqldb.Schema { return sqldb.Schema{Owner: "executor", Files: migrations} }

// EndLeases is for tables that have been restored: none of their executors will ever come back.
func EndLeases(ctx context.Context, db sqldb.Querier) error {
	_, err := db.Exec(ctx, `DELETE FROM executors`)
	return err
}
