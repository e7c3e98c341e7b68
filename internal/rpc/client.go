package rpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/headrace-dev/headrace/internal/auth"
)

// WithKey makes every call on conn carry an API key.
func WithKey(conn grpc.ClientConnInterface, secret string) grpc.ClientConnInterface {
	md := metadata.Pairs(authorizationHeader, "Bearer "+secret)
	return stamped{conn, func(context.Context) metadata.MD { return md }}
}

// WithKeyForJSON is WithKey for a caller who reads only the _json fields of replies.
func WithKeyForJSON(conn grpc.ClientConnInterface, secret string) grpc.ClientConnInterface {
	md := metadata.Pairs(authorizationHeader, "Bearer "+secret, valuesHeader, twinsOnly)
	return stamped{conn, func(context.Context) metadata.MD { return md }}
}

// AsService makes every call on conn come from a service, for the principal in
// its context. Of the metadata that the context has, only the API key is passed on.
func AsService(conn grpc.ClientConnInterface, service, clusterSecret string) grpc.ClientConnInterface {
	name, secret := []string{service}, []string{clusterSecret}
	return stamped{conn, func(ctx context.Context) metadata.MD {
		md := metadata.MD{serviceHeader: name, secretHeader: secret}
		if service == Gateway {
			outgoing, _ := metadata.FromOutgoingContext(ctx)
			md[authorizationHeader] = outgoing[authorizationHeader]
			md[peerHeader] = []string{peerOf(ctx)}
		} else if p := auth.From(ctx); p.Workspace != "" {
			md[principalHeader] = []string{p.Workspace + " " + p.Role + " " + p.Key}
		}
		return md
	}}
}

type stamped struct {
	conn  grpc.ClientConnInterface
	stamp func(context.Context) metadata.MD
}

func (s stamped) Invoke(ctx context.Context, method string, req, reply any, opts ...grpc.CallOption) error {
	return s.conn.Invoke(metadata.NewOutgoingContext(ctx, s.stamp(ctx)), method, req, reply, opts...)
}

func (s stamped) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	return s.conn.NewStream(metadata.NewOutgoingContext(ctx, s.stamp(ctx)), desc, method, opts...)
}
