package spend

import "github.com/headrace-dev/headrace/internal/sqldb"

// Schema is the package's tables.
func Schema() sqldb.Schema { return sqldb.Schema{Owner: "model", Files: migrations} }
