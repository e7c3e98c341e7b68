package connection

import (
	"context"
	"strings"
	"time"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
)

// ReasonNotFound is the reason with which Open fails when the workspace has no such connection.
const ReasonNotFound = "CONNECTION_NOT_FOUND"

const (
	cacheSize = 4096
	// maxAge bounds how long a changed or deleted secret stays in use.
	maxAge = 2 * time.Second
)

// Client opens the connections that the registry holds.
type Client struct {
	registry registryv1.LookupServiceClient
	recent   *cache.Recent[lookup]
}

// lookup is a connection, or the registry's word that there is none.
type lookup struct {
	connection *Connection
	missing    error
}

// NewClient returns a client that asks registry.
func NewClient(registry registryv1.LookupServiceClient) *Client {
	return &Client{registry: registry, recent: cache.NewRecent[lookup](cacheSize, maxAge)}
}

// Open returns the connection that ref names in the workspace of ctx. The answer, a
// CONNECTION_NOT_FOUND fault included, may be up to two seconds old.
func (c *Client) Open(ctx context.Context, ref string) (*Connection, error) {
	found, err := c.recent.Get(ctx, auth.From(ctx).Workspace+"\x00"+ref, func(ctx context.Context) (lookup, error) {
		return c.ask(ctx, ref)
	})
	if err != nil {
		return nil, err
	}
	return found.connection, found.missing
}

func (c *Client) ask(ctx context.Context, ref string) (lookup, error) {
	reply, err := c.registry.OpenConnection(ctx, &registryv1.OpenConnectionRequest{Name: ref})
	if err = fault.Relay(err); fault.Reason(err) == ReasonNotFound {
		return lookup{missing: err}, nil
	} else if err != nil {
		return lookup{}, err
	}
	name, _, _ := strings.Cut(ref, "@")
	opened, err := New(name, reply.GetConnection(), reply.GetSecret())
	if err != nil {
		return lookup{}, fault.Refused("CONNECTION_INVALID", "connection %s: %v", fault.Quote(name), err)
	}
	return lookup{connection: opened}, nil
}
