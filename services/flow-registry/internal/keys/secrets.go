package keys

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// Authenticate returns the key that has this secret, with its workspace's limits, or an UNAUTHENTICATED fault.
func (s *Server) Authenticate(ctx context.Context, secret string) (*registryv1.Key, error) {
	key, err := s.keyWith(ctx, secret)
	if err != nil {
		return nil, err
	}
	return Admit(ctx, s.store, key)
}

func (s *Server) keyWith(ctx context.Context, secret string) (*registryv1.Key, error) {
	if s.processSecret != "" && subtle.ConstantTimeCompare([]byte(secret), []byte(s.processSecret)) == 1 {
		return &registryv1.Key{Workspace: auth.DefaultWorkspace, Name: processKey, Role: auth.Admin}, nil
	}
	key, err := s.store.View(ctx).KeyWithSecret(ctx, secret)
	if errors.Is(err, store.ErrNotFound) && strings.HasPrefix(secret, signedInPrefix) {
		key, err = s.store.SignedIn(ctx, secret)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, fault.New(codes.Unauthenticated, "KEY_INVALID", "the API key is wrong or has been revoked")
	}
	return key, err
}

// Admit is the last step of every authentication. It refuses a key that has expired
// or whose workspace is suspended or unknown, and gives any other its workspace's limits.
func Admit(ctx context.Context, records *store.Store, key *registryv1.Key) (*registryv1.Key, error) {
	if store.Expired(key) {
		return nil, fault.New(codes.Unauthenticated, "KEY_EXPIRED", "the key %q expired at %s", key.GetName(), key.GetExpireTime().AsTime().Format(time.RFC3339))
	}
	workspace, err := records.Workspace(ctx, key.GetWorkspace())
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, fault.New(codes.PermissionDenied, "WORKSPACE_NOT_FOUND", "there is no workspace %s", fault.Quote(key.GetWorkspace()))
	case err != nil:
		return nil, err
	case workspace.GetSuspended():
		return nil, fault.New(codes.PermissionDenied, "WORKSPACE_SUSPENDED", "the workspace %q is suspended; ask the operator of this server", workspace.GetName())
	}
	key.Limits = workspace.GetLimits()
	return key, nil
}

// EnsureAdmin gives the default workspace an admin key, and returns its secret if it made that up.
func (s *Server) EnsureAdmin(ctx context.Context, given string) (made string, err error) {
	ctx = auth.With(ctx, auth.Principal{Workspace: auth.DefaultWorkspace})
	if given != "" {
		return "", s.adopt(ctx, given)
	}
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		admins, err := tx.LastingAdmins(ctx)
		if made = ""; err == nil && admins == 0 {
			made = tx.PutKey(firstKey, auth.Admin, newSecret(), nil).GetSecret()
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return made, nil
}

const shortestSecret = 16

func (s *Server) adopt(ctx context.Context, secret string) error {
	if strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("--admin-key travels in a header, so it must be printable ASCII without spaces")
	}
	if len(secret) < shortestSecret {
		return fmt.Errorf("--admin-key must have at least %d characters; make one with: openssl rand -hex 32", shortestSecret)
	}
	return s.store.Transact(ctx, func(tx *store.Tx) error {
		switch key, err := tx.KeyWithSecret(ctx, secret); {
		case errors.Is(err, store.ErrNotFound):
			tx.PutKey(firstKey, auth.Admin, secret, nil)
		case err != nil:
			return err
		case key.GetWorkspace() != auth.DefaultWorkspace || key.GetRole() != auth.Admin:
			return fmt.Errorf("--admin-key is already the secret of the %s key %q of the workspace %q; choose another", key.GetRole(), key.GetName(), key.GetWorkspace())
		}
		return nil
	})
}
