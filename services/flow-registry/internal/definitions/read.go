package definitions

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/aymanbagabas/go-udiff"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// GetDefinition implements DefinitionService.
func (s *Server) GetDefinition(ctx context.Context, req *registryv1.GetDefinitionRequest) (*registryv1.Definition, error) {
	if err := checkKind(req.GetKind()); err != nil {
		return nil, err
	}
	return resolve.Revision(ctx, s.store.View(ctx), req.GetKind(), req.GetName())
}

// ListDefinitions implements DefinitionService.
func (s *Server) ListDefinitions(ctx context.Context, req *registryv1.ListDefinitionsRequest) (*registryv1.ListDefinitionsResponse, error) {
	page, err := rpc.PageOf(req)
	if err := cmp.Or(checkKind(req.GetKind()), err); err != nil {
		return nil, err
	}
	found, err := s.store.View(ctx).Definitions(ctx, req.GetKind(), page.After, page.Size+1)
	if err != nil {
		return nil, err
	}
	found, next := rpc.Cut(page, found, (*registryv1.Definition).GetName)
	return &registryv1.ListDefinitionsResponse{Definitions: found, NextPageToken: next}, nil
}

// ListRevisions implements DefinitionService.
func (s *Server) ListRevisions(ctx context.Context, req *registryv1.ListRevisionsRequest) (*registryv1.ListDefinitionsResponse, error) {
	name, err := bareName(req.GetKind(), req.GetName())
	if err != nil {
		return nil, err
	}
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	below, err := page.Number()
	if err != nil {
		return nil, err
	}
	view := s.store.View(ctx)
	found, err := view.Revisions(ctx, req.GetKind(), name, cmp.Or(below, math.MaxInt32), page.Size+1)
	if err == nil && len(found) == 0 {
		_, err = resolve.Revision(ctx, view, req.GetKind(), req.GetName())
	}
	if err != nil {
		return nil, err
	}
	found, next := rpc.Cut(page, found, func(d *registryv1.Definition) string { return strconv.Itoa(int(d.GetRevision())) })
	return &registryv1.ListDefinitionsResponse{Definitions: found, NextPageToken: next}, nil
}

// Diff implements DefinitionService. A first revision is compared with nothing.
func (s *Server) Diff(ctx context.Context, req *registryv1.DiffRequest) (*registryv1.DiffResponse, error) {
	if err := checkKind(req.GetKind()); err != nil {
		return nil, err
	}
	view := s.store.View(ctx)
	name, _ := flow.SplitRef(req.GetName())
	ref := req.GetName()
	if req.GetTo() != "" {
		ref = name + "@" + req.GetTo()
	}
	to, err := resolve.Revision(ctx, view, req.GetKind(), ref)
	if err != nil {
		return nil, err
	}
	var from *registryv1.Definition
	if req.GetFrom() != "" {
		from, err = resolve.Revision(ctx, view, req.GetKind(), name+"@"+req.GetFrom())
	} else {
		from, err = previous(ctx, view, to)
	}
	label := resolve.Ref(from)
	if errors.Is(err, store.ErrNotFound) {
		label = "/dev/null"
	} else if err != nil {
		return nil, err
	}
	// udiff.Unified would end the process on an error.
	diff, err := udiff.ToUnified(label, resolve.Ref(to), from.GetSource(), udiff.Lines(from.GetSource(), to.GetSource()), udiff.DefaultContextLines)
	return &registryv1.DiffResponse{FromRevision: from.GetRevision(), ToRevision: to.GetRevision(), Diff: diff}, err
}

// previous returns the revision before d, or store.ErrNotFound.
func previous(ctx context.Context, view *store.View, d *registryv1.Definition) (*registryv1.Definition, error) {
	return view.Revision(ctx, d.GetKind(), d.GetName(), strconv.Itoa(int(d.GetRevision()-1)))
}
