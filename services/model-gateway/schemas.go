package modelgateway

import (
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/spend"
)

// Schemas lists the service's tables, for migrations and backups.
func Schemas() []sqldb.Schema { return []sqldb.Schema{spend.Schema()} }
