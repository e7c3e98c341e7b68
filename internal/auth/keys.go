package auth

import (
	"context"
	"time"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
)

// revocationDelay is how long a revoked key may go on working.
const revocationDelay = 2 * time.Second

// Keys checks API keys against the registry.
type Keys struct {
	registry registryv1.LookupServiceClient
	known    *cache.Recent[Principal]
}

// NewKeys returns a checker that asks registry.
func NewKeys(registry registryv1.LookupServiceClient) *Keys {
	return &Keys{registry: registry, known: cache.NewRecent[Principal](10_000, revocationDelay)}
}

// Authenticate returns the principal of the key with this secret, or an UNAUTHENTICATED fault.
func (k *Keys) Authenticate(ctx context.Context, secret string) (Principal, error) {
	return k.known.Get(ctx, secret, func(ctx context.Context) (Principal, error) {
		key, err := k.registry.Authenticate(ctx, &registryv1.AuthenticateRequest{Secret: secret})
		return Principal{Workspace: key.GetWorkspace(), Role: key.GetRole(), Key: key.GetName()}, fault.Relay(err)
	})
}
