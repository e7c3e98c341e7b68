package stores

import (
	"context"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// OwnName stands for the operator's store where a connection's name would. No connection can have it.
const OwnName = "(server)"

// Own is the operator's Qdrant, which all workspaces share. It has a dialer to itself,
// so flows gain no way to its address. A nil Own is a server without one.
type Own struct {
	conn    *connection.Connection
	outside *Outside
}

// NewOwn returns nil if url is empty. It does not reach the server.
func NewOwn(url, apiKey string, limits limits.Limits) (own *Own, err error) {
	if url == "" {
		return own, nil
	}
	conn, err := connection.New(OwnName, &flowv1.Connection{Type: "qdrant", BaseUrl: url}, strings.TrimSpace(apiKey))
	if err != nil {
		return nil, errOwnAddress()
	}
	guard, err := egress.New([]string{conn.BaseURL.Hostname()})
	if err != nil {
		return nil, errOwnAddress()
	}
	return &Own{conn, &Outside{Egress: guard, Limits: limits}}, nil
}

func errOwnAddress() error {
	return fault.Invalid("INVALID_CONFIG", "--qdrant-url must look like http://HOST:6334, or https:// for TLS")
}

// Open returns the store, with a collection for each length of vector.
func (o *Own) Open(ctx context.Context) (vectors.Store, error) {
	if o == nil {
		return nil, fault.Refused("VECTOR_STORE_MISMATCH", "the knowledge base has its vectors in the server's Qdrant, but the server now runs without --qdrant-url")
	}
	return o.outside.Open(ctx, o.conn, "")
}

// Close ends the connection.
func (o *Own) Close() error {
	if o == nil {
		return nil
	}
	return o.outside.Close()
}
