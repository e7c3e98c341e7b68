package lookup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

var deterministic = proto.MarshalOptions{Deterministic: true}

// ResolveBundle implements LookupService. While the workspace does not change, a call reads only its generation.
func (s *Server) ResolveBundle(ctx context.Context, req *registryv1.ResolveBundleRequest) (*registryv1.ResolveBundleResponse, error) {
	key, err := s.cacheKey(ctx, req)
	if err != nil {
		return nil, err
	}
	digest, err := s.digests.Get(ctx, key, func(ctx context.Context) (string, error) {
		built, err := s.build(ctx, req)
		return built.GetDigest(), err
	})
	if err != nil {
		return nil, err
	}
	if digest == req.GetKnownDigest() {
		return &registryv1.ResolveBundleResponse{Digest: digest}, nil
	}
	if bundle, ok := s.bundles.Get(digest); ok {
		return &registryv1.ResolveBundleResponse{Digest: digest, Bundle: bundle}, nil
	}
	return s.build(ctx, req)
}

// cacheKey holds the generation, so what it finds was built after every change that came before this call.
func (s *Server) cacheKey(ctx context.Context, req *registryv1.ResolveBundleRequest) (string, error) {
	subject := "name " + req.GetFlow()
	if req.GetSource() != nil {
		sent, err := deterministic.Marshal(&registryv1.ResolveBundleRequest{Source: req.GetSource(), Secrets: req.GetSecrets()})
		if err != nil {
			return "", err
		}
		subject = "source " + auth.From(ctx).Role + " " + sum(sent) // The sender's role bounds its identities.
	} else if req.GetFlow() == "" {
		return "", fault.Invalid("INVALID_REQUEST", "flow or source is required")
	}
	return s.atGeneration(ctx, subject)
}

// atGeneration returns a cache key that changes with every write to the workspace, so that nothing under it is ever stale.
func (s *Server) atGeneration(ctx context.Context, subject string) (string, error) {
	generation, err := s.store.View(ctx).Generation(ctx)
	return auth.From(ctx).Workspace + " " + strconv.FormatInt(generation, 10) + " " + subject, err
}

func (s *Server) build(ctx context.Context, req *registryv1.ResolveBundleRequest) (_ *registryv1.ResolveBundleResponse, err error) {
	var bundle *flowv1.Bundle
	if req.GetSource() != nil {
		bundle, err = s.gatherSent(ctx, req.GetSource(), req.GetSecrets())
	} else {
		bundle, err = s.gatherPublished(ctx, req.GetFlow())
	}
	if err != nil {
		return nil, err
	}
	encoded, err := deterministic.Marshal(bundle)
	if err != nil {
		return nil, err
	}
	digest := sum(encoded)
	s.bundles.Add(digest, encoded, max(len(encoded), bundleBytes/bundlesKept))
	return &registryv1.ResolveBundleResponse{Digest: digest, Bundle: encoded}, nil
}

func (s *Server) gatherPublished(ctx context.Context, ref string) (bundle *flowv1.Bundle, err error) {
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		revision, err := resolve.Revision(ctx, tx.View, flow.KindFlow, ref)
		if err != nil {
			return err
		}
		linker := resolve.NewLinker(tx.View, s.limits)
		root, err := linker.Document(revision)
		if err != nil {
			return err
		}
		linked, faults, err := linker.Link(ctx, root)
		bundle = linked
		return cmp.Or(err, faults.Err())
	})
	return bundle, err
}

func sum(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}
