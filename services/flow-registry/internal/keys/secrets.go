package keys

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// Authenticate returns the key that has this secret, or an UNAUTHENTICATED fault.
func (s *Server) Authenticate(ctx context.Context, secret string) (*registryv1.Key, error) {
	if s.processSecret != "" && subtle.ConstantTimeCompare([]byte(secret), []byte(s.processSecret)) == 1 {
		return &registryv1.Key{Workspace: auth.DefaultWorkspace, Name: processKey, Role: auth.Admin}, nil
	}
	key, err := s.store.View(ctx).KeyWithSecret(ctx, secret)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fault.New(codes.Unauthenticated, "KEY_INVALID", "the API key is wrong or has been revoked")
	}
	return key, err
}

// EnsureAdmin gives the default workspace an admin key, and returns its secret if it made that up.
func (s *Server) EnsureAdmin(ctx context.Context, given string) (made string, err error) {
	ctx = auth.With(ctx, auth.Principal{Workspace: auth.DefaultWorkspace})
	if given != "" {
		return "", s.adopt(ctx, given)
	}
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		admins, err := tx.Admins(ctx)
		if made = ""; err == nil && admins == 0 {
			made = tx.PutKey(firstKey, auth.Admin, newSecret()).GetSecret()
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
			tx.PutKey(firstKey, auth.Admin, secret)
		case err != nil:
			return err
		case key.GetWorkspace() != auth.DefaultWorkspace || key.GetRole() != auth.Admin:
			return fmt.Errorf("--admin-key is already the secret of the %s key %q of the workspace %q; choose another", key.GetRole(), key.GetName(), key.GetWorkspace())
		}
		return nil
	})
}
