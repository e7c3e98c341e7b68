package store

import "github.com/headrace-dev/headrace/internal/sqldb"

// Schema is the package's tables.
func Schema() sqldb.Schema { return sqldb.Schema{Owner: "retrieval", Files: migrations} }
