package keys

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/oidc"
)

// Bearers authenticates OIDC tokens beside keys.
type Bearers struct {
	Keys *Server
	// Tokens is nil where no issuer is set.
	Tokens *oidc.Verifier
}

// Authenticate answers for a token as if it were a key that expires with it.
func (b Bearers) Authenticate(ctx context.Context, secret string) (*registryv1.Key, error) {
	if b.Tokens == nil || !oidc.IsToken(secret) {
		key, err := b.Keys.Authenticate(ctx, secret)
		if fault.Reason(err) == "KEY_INVALID" && oidc.IsToken(secret) {
			return nil, fault.New(codes.Unauthenticated, "TOKEN_INVALID", "this server takes API keys only: flow-registry has no --oidc-issuer")
		}
		return key, err
	}
	who, expiry, err := b.Tokens.Verify(ctx, secret)
	if err != nil {
		return nil, err
	}
	return Admit(ctx, b.Keys.store, &registryv1.Key{Workspace: who.Workspace, Role: who.Role, Name: who.Key, ExpireTime: timestamppb.New(expiry)})
}

// GetMe implements KeyService.
func (s *Server) GetMe(ctx context.Context, _ *registryv1.GetMeRequest) (*registryv1.Me, error) {
	caller := auth.From(ctx)
	return &registryv1.Me{Name: caller.Key, Workspace: caller.Workspace, Role: caller.Role}, nil
}
