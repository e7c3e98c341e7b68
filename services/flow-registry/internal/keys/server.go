// Package keys makes, revokes and checks API keys, and keeps the workspaces that they belong to.
package keys

import (
	"context"
	"crypto/rand"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

const (
	// firstKey is the name of a workspace's first key.
	firstKey = "admin"
	// processKey is the name of the key that a command makes for itself.
	processKey = "cli"
)

// Server serves KeyService.
type Server struct {
	registryv1.UnimplementedKeyServiceServer

	store         *store.Store
	processSecret string
}

// NewServer returns a server that also knows the key "cli", unless processSecret is empty.
func NewServer(records *store.Store, processSecret string) *Server {
	return &Server{store: records, processSecret: processSecret}
}

// newSecret has 130 random bits, after a prefix by which scanners can find a leaked one.
func newSecret() string { return "hr_" + rand.Text() }

// CreateKey implements KeyService.
func (s *Server) CreateKey(ctx context.Context, req *registryv1.CreateKeyRequest) (key *registryv1.Key, err error) {
	switch {
	case req.GetName() == processKey:
		return nil, reserved("name")
	case req.GetName() == firstKey && req.GetRole() != auth.Admin:
		return nil, fault.Invalid("INVALID_REQUEST", "name: a key named %q must have the role admin", firstKey)
	}
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		if _, err := tx.Key(ctx, req.GetName()); err == nil {
			return fault.New(codes.AlreadyExists, "KEY_EXISTS", "there is a key %q already; delete it or choose another name", req.GetName())
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
		key = tx.PutKey(req.GetName(), req.GetRole(), newSecret(), req.GetExpireTime())
		return nil
	})
	if err != nil {
		return nil, err
	}
	return key, nil
}

func reserved(field string) error {
	return fault.Invalid("INVALID_REQUEST", "%s: %q stands for commands that run without a server; choose another", field, processKey)
}

// ListKeys implements KeyService.
func (s *Server) ListKeys(ctx context.Context, req *registryv1.ListKeysRequest) (*registryv1.ListKeysResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	keys, err := s.store.View(ctx).Keys(ctx, page.After, page.Size+1)
	if err != nil {
		return nil, err
	}
	keys, next := rpc.Cut(page, keys, (*registryv1.Key).GetName)
	return &registryv1.ListKeysResponse{Keys: keys, NextPageToken: next}, nil
}

// DeleteKey implements KeyService.
func (s *Server) DeleteKey(ctx context.Context, req *registryv1.DeleteKeyRequest) (*emptypb.Empty, error) {
	err := s.store.Transact(ctx, func(tx *store.Tx) error {
		key, err := tx.Key(ctx, req.GetName())
		if errors.Is(err, store.ErrNotFound) {
			return fault.NotFound("KEY_NOT_FOUND", "key", req.GetName())
		} else if err != nil {
			return err
		}
		admins, err := tx.LastingAdmins(ctx)
		if err != nil {
			return err
		}
		if key.GetRole() == auth.Admin && key.GetExpireTime() == nil && admins == 1 {
			return fault.Refused("LAST_ADMIN_KEY", "%q is the workspace's only admin key that does not expire; make another one first", key.GetName())
		}
		tx.DeleteKey(key.GetName())
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, nil
}
