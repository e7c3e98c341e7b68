package wire

import (
	"context"
	"net/http"
	"strings"

	"google.golang.org/grpc/metadata"
)

// WithKey returns a context whose calls carry the request's API key, and nothing else of it.
func WithKey(ctx context.Context, r *http.Request) context.Context {
	key := r.Header.Get("Authorization")
	// gRPC fails a call whose metadata is not printable ASCII, which no key is.
	if strings.ContainsFunc(key, func(c rune) bool { return c < ' ' || c > '~' }) {
		return ctx
	}
	return metadata.NewOutgoingContext(ctx, metadata.MD{"authorization": {key}})
}
