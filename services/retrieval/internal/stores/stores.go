// Package stores chooses the outside vector store that a connection reaches.
package stores

import (
	"context"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// Outside opens stores. The service keeps one, and calls Open for each request.
type Outside struct {
	Egress *egress.Guard
	Limits limits.Limits
}

// Open returns the store at conn. The collection is as its author wrote it, and may be empty.
func (o *Outside) Open(_ context.Context, conn *connection.Connection, _ string) (vectors.Store, error) {
	switch conn.Type {
	default:
		return nil, fault.Refused("INVALID_CONNECTION", "the connection %q has the type %s, which is not a vector store", conn.Name, conn.Type)
	}
}

// Close ends the connections that the stores hold.
func (o *Outside) Close() error { return nil }
