package definitions

import (
	"context"
	"crypto/sha256"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/catalog"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
)

// FlowServer serves FlowService.
type FlowServer struct {
	registryv1.UnimplementedFlowServiceServer

	definitions *Server
	catalog     func() (*registryv1.Catalog, error)
	// schemas holds input schemas by the digest of their flow's source.
	schemas *lru.Cache[[sha256.Size]byte, string]
}

// NewFlowServer returns a server of the flows among definitions.
func NewFlowServer(definitions *Server) *FlowServer {
	return &FlowServer{definitions: definitions, catalog: sync.OnceValues(catalog.Load), schemas: cache.NewLRU[[sha256.Size]byte, string](keptSchemas)}
}

// GetFlow implements FlowService.
func (s *FlowServer) GetFlow(ctx context.Context, req *registryv1.GetFlowRequest) (*registryv1.Definition, error) {
	return s.definitions.GetDefinition(ctx, &registryv1.GetDefinitionRequest{Kind: flow.KindFlow, Name: req.GetName()})
}

// ListFlows implements FlowService.
func (s *FlowServer) ListFlows(ctx context.Context, req *registryv1.ListFlowsRequest) (*registryv1.ListFlowsResponse, error) {
	list, err := s.definitions.ListDefinitions(ctx, &registryv1.ListDefinitionsRequest{Kind: flow.KindFlow, PageSize: req.GetPageSize(), PageToken: req.GetPageToken()})
	return &registryv1.ListFlowsResponse{Flows: list.GetDefinitions(), NextPageToken: list.GetNextPageToken()}, err
}

// DrawFlow implements FlowService.
func (s *FlowServer) DrawFlow(ctx context.Context, req *registryv1.DrawFlowRequest) (*registryv1.DrawFlowResponse, error) {
	doc, err := s.document(ctx, req)
	if err != nil {
		return nil, err
	}
	mermaid, faults := flow.Mermaid(doc, s.definitions.limits)
	return &registryv1.DrawFlowResponse{Mermaid: mermaid}, faults.Err()
}

func (s *FlowServer) document(ctx context.Context, req *registryv1.DrawFlowRequest) (*flow.Document, error) {
	if req.GetSource() != nil {
		return resolve.First(flow.KindFlow, req.GetSource(), s.definitions.limits)
	}
	if req.GetName() == "" {
		return nil, fault.Invalid(reasonInvalid, "name or source is required")
	}
	d, err := s.GetFlow(ctx, &registryv1.GetFlowRequest{Name: req.GetName()})
	if err != nil {
		return nil, err
	}
	return resolve.Stored(d, s.definitions.limits)
}

// GetCatalog implements FlowService.
func (s *FlowServer) GetCatalog(context.Context, *registryv1.GetCatalogRequest) (*registryv1.Catalog, error) {
	return s.catalog()
}
