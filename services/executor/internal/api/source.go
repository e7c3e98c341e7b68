package api

import (
	"context"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// GetRunSource implements RunService.
func (s *Server) GetRunSource(ctx context.Context, req *executorv1.GetRunSourceRequest) (*executorv1.RunSource, error) {
	row, err := s.Store.Spec(ctx, workspace(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	encoded, err := s.Store.Bundle(ctx, row.Workspace, row.Bundle)
	if err != nil {
		return nil, err
	}
	bundle := &flowv1.Bundle{}
	if err := proto.Unmarshal(encoded, bundle); err != nil {
		return nil, err
	}
	return &executorv1.RunSource{Flow: row.Flow, Revision: row.Revision, Text: bundle.GetSource()}, nil
}
