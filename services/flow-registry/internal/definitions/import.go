package definitions

import (
	"context"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/importer"
)

// ImportFlow implements FlowService.
func (s *FlowServer) ImportFlow(_ context.Context, req *registryv1.ImportFlowRequest) (*registryv1.ImportFlowResponse, error) {
	return importer.Import(req.GetSource(), s.definitions.limits)
}
