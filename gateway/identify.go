package gateway

import (
	"context"
	"crypto/sha256"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/cache"
)

const (
	knownKeys = 10_000
	// What is remembered of a key lets nobody in, since the services check every call's. For shareMemory it picks
	// the share that a body counts against, and for mcpMemory it decides between a 401 and a tool's error.
	shareMemory = time.Minute
	mcpMemory   = time.Second
)

// identifier asks the registry whose a key is. If the registry is down or busy, the call goes on to its own service.
func identifier(keys registryv1.KeyServiceClient, memory time.Duration) wire.Identify {
	known := cache.NewRecent[string](knownKeys, memory)
	return func(r *http.Request) (string, error) {
		digest := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		workspace, err := known.Get(wire.WithKey(r.Context(), r), string(digest[:]), func(ctx context.Context) (string, error) {
			me, err := keys.GetMe(ctx, &registryv1.GetMeRequest{})
			return me.GetWorkspace(), err
		})
		if code := status.Code(err); code == codes.Unauthenticated || code == codes.PermissionDenied {
			return "", err
		}
		return workspace, nil
	}
}
