package lookup

import (
	"context"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
)

const mostNames = 10_000

// GetModel implements LookupService.
func (s *Server) GetModel(ctx context.Context, req *registryv1.GetModelRequest) (*flowv1.NamedModel, error) {
	doc, err := s.document(ctx, flow.KindModel, req.GetName())
	return doc.GetModel(), err
}

// GetKnowledgeBase implements LookupService.
func (s *Server) GetKnowledgeBase(ctx context.Context, req *registryv1.GetKnowledgeBaseRequest) (*flowv1.KnowledgeBase, error) {
	doc, err := s.document(ctx, flow.KindKnowledgeBase, req.GetName())
	return doc.GetKnowledgeBase(), err
}

// GetGuardrail implements LookupService.
func (s *Server) GetGuardrail(ctx context.Context, req *registryv1.GetGuardrailRequest) (*flowv1.GuardrailPolicy, error) {
	doc, err := s.document(ctx, flow.KindGuardrail, req.GetName())
	return doc.GetGuardrail(), err
}

func (s *Server) document(ctx context.Context, kind, ref string) (*flowv1.Document, error) {
	key, err := s.atGeneration(ctx, kind+" "+ref)
	if err != nil {
		return nil, err
	}
	return s.documents.Get(ctx, key, func(ctx context.Context) (*flowv1.Document, error) {
		revision, err := resolve.Revision(ctx, s.store.View(ctx), kind, ref)
		if err != nil {
			return nil, err
		}
		doc, err := resolve.Stored(revision, s.limits)
		if err != nil {
			return nil, err
		}
		return doc.Proto, nil
	})
}

// ListNames implements LookupService.
func (s *Server) ListNames(ctx context.Context, req *registryv1.ListNamesRequest) (*registryv1.ListNamesResponse, error) {
	names, err := s.store.View(ctx).Names(ctx, req.GetKind(), mostNames)
	return &registryv1.ListNamesResponse{Names: names}, err
}
