package retrieval

import (
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/retrieval/internal/embedded"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
)

// Schemas lists the service's tables, for migrations and backups.
func Schemas() []sqldb.Schema { return []sqldb.Schema{embedded.Schema(), store.Schema()} }
