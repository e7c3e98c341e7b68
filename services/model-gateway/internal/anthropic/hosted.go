package anthropic

import "github.com/headrace-dev/headrace/internal/value"

// Narrow is for other hosts of Claude, which enforce the same subset of JSON Schema.
// It rewrites a schema in place, and reports false if the schema has no form within that subset.
func Narrow(schema *value.Object) bool { return narrow(schema) }
