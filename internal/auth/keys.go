package auth

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
)

// revocationDelay is how long a revoked key may go on working.
const revocationDelay = 2 * time.Second

// Keys checks API keys and OIDC tokens against the registry.
type Keys struct {
	registry registryv1.LookupServiceClient
	known    *cache.Recent[*registryv1.Key]
}

// NewKeys returns a checker that asks registry.
func NewKeys(registry registryv1.LookupServiceClient) *Keys {
	return &Keys{registry: registry, known: cache.NewRecent[*registryv1.Key](10_000, revocationDelay)}
}

// Authenticate returns the principal of the key with this secret, or an UNAUTHENTICATED fault.
func (k *Keys) Authenticate(ctx context.Context, secret string) (Principal, error) {
	key, err := k.known.Get(ctx, secret, func(ctx context.Context) (*registryv1.Key, error) {
		key, err := k.registry.Authenticate(ctx, &registryv1.AuthenticateRequest{Secret: secret})
		return key, fault.Relay(err)
	})
	if err != nil {
		return Principal{}, err
	}
	if end := key.GetExpireTime(); end != nil && !time.Now().Before(end.AsTime()) {
		return Principal{}, Expired(end.AsTime())
	}
	return Principal{Workspace: key.GetWorkspace(), Role: key.GetRole(), Key: key.GetName()}, nil
}

// Expired refuses a key or token whose time is up.
func Expired(at time.Time) error {
	return fault.New(codes.Unauthenticated, "KEY_EXPIRED", "the key or token expired at %s", at.UTC().Format(time.RFC3339))
}
