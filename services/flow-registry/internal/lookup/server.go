// Package lookup serves LookupService: what other services ask the registry.
package lookup

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/auditlog"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// Executors hold the bundles that they run and mostly ask only whether one is still current,
// so many digests are kept, which are small, and few bundles, which may not be.
const (
	digestsKept              = 16384
	bundlesKept, bundleBytes = 128, 32 << 20
	// digestAge is how long an entry stays that a write has made unreachable. None can go stale.
	digestAge = 3 * time.Minute
)

// Authenticator checks API keys.
type Authenticator interface {
	// Authenticate returns the key that has this secret, or an UNAUTHENTICATED fault.
	Authenticate(ctx context.Context, secret string) (*registryv1.Key, error)
}

// Server serves LookupService.
type Server struct {
	registryv1.UnimplementedLookupServiceServer

	store  *store.Store
	keys   Authenticator
	limits limits.Limits

	digests   *cache.Recent[string]           // by workspace, generation and request
	bundles   *cache.Weighted[string, []byte] // by digest
	documents *cache.Recent[*flowv1.Document] // by workspace, generation, kind and reference
}

// NewServer returns a server on records.
func NewServer(records *store.Store, keys Authenticator, lim limits.Limits) *Server {
	return &Server{
		store: records, keys: keys, limits: lim,
		digests:   cache.NewRecent[string](digestsKept, digestAge),
		bundles:   cache.NewWeighted[string, []byte](bundleBytes, nil),
		documents: cache.NewRecent[*flowv1.Document](bundlesKept, digestAge),
	}
}

// GetIdentity implements LookupService.
func (s *Server) GetIdentity(ctx context.Context, req *registryv1.GetIdentityRequest) (*registryv1.Key, error) {
	return resolve.Identity(ctx, s.store.View(ctx), req.GetName(), req.GetAuthorRole())
}

// Authenticate implements LookupService.
func (s *Server) Authenticate(ctx context.Context, req *registryv1.AuthenticateRequest) (*registryv1.Key, error) {
	return s.keys.Authenticate(ctx, req.GetSecret())
}

// GetWorkspace implements LookupService.
func (s *Server) GetWorkspace(ctx context.Context, req *registryv1.GetWorkspaceRequest) (*registryv1.Workspace, error) {
	workspace, err := s.store.Workspace(ctx, req.GetName())
	if errors.Is(err, store.ErrNotFound) {
		return nil, store.NoWorkspace(req.GetName())
	}
	return workspace, err
}

// RecordAudit implements LookupService.
func (s *Server) RecordAudit(ctx context.Context, req *registryv1.RecordAuditRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, auditlog.Record(ctx, s.store, req)
}

// RecordDenials implements LookupService.
func (s *Server) RecordDenials(ctx context.Context, req *registryv1.RecordAuditRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, auditlog.RecordDenials(ctx, s.store, req)
}
