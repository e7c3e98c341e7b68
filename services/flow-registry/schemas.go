package registry

import (
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// Schemas lists the service's tables, for migrations and backups.
func Schemas() []sqldb.Schema { return []sqldb.Schema{store.Schema()} }
