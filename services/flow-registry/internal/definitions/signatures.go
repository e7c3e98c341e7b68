package definitions

import (
	"context"
	"crypto/sha256"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
)

const (
	// keptSchemas is how many input schemas are remembered, so that a call does not parse its flow.
	keptSchemas = 2000
	// largestKept is the size in bytes of the largest of them.
	largestKept = 32 << 10
)

// GetSignature implements FlowService.
func (s *FlowServer) GetSignature(ctx context.Context, req *registryv1.GetSignatureRequest) (*registryv1.Signature, error) {
	d, err := s.GetFlow(ctx, &registryv1.GetFlowRequest{Name: req.GetName()})
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(d.GetSource()))
	schema, known := s.schemas.Get(digest)
	if !known {
		doc, err := resolve.Stored(d, s.definitions.limits)
		if err != nil {
			return nil, err
		}
		if schema = doc.Proto.GetFlow().GetInputSchema(); len(schema) <= largestKept {
			s.schemas.Add(digest, schema)
		}
	}
	return &registryv1.Signature{
		Name: d.GetName(), Revision: d.GetRevision(), Description: d.GetDescription(), InputSchema: schema, CreateTime: d.GetCreateTime(),
	}, nil
}

// ListSignatures implements FlowService. It leaves out a flow that has just gone, or that the server's limits no longer allow.
func (s *FlowServer) ListSignatures(ctx context.Context, req *registryv1.ListSignaturesRequest) (*registryv1.ListSignaturesResponse, error) {
	page, err := s.ListFlows(ctx, &registryv1.ListFlowsRequest{PageSize: req.GetPageSize(), PageToken: req.GetPageToken()})
	if err != nil {
		return nil, err
	}
	list := &registryv1.ListSignaturesResponse{NextPageToken: page.GetNextPageToken()}
	for _, d := range page.GetFlows() {
		signature, err := s.GetSignature(ctx, &registryv1.GetSignatureRequest{Name: d.GetName()})
		if reason := fault.Reason(err); err == nil {
			list.Signatures = append(list.Signatures, signature)
		} else if reason != "FLOW_NOT_FOUND" && reason != "INVALID_FLOW" {
			return nil, err
		}
	}
	return list, nil
}
