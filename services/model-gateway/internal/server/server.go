// Package server serves ModelService: each call is routed, tried under the policy, and charged.
package server

import (
	"context"
	"log/slog"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/policy"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/spend"
)

// Server serves ModelService.
type Server struct {
	modelv1.UnimplementedModelServiceServer

	Router *route.Router
	Policy *policy.Policy
	Meter  *spend.Meter
	Log    *slog.Logger
	// Telemetry may be nil.
	Telemetry *telemetry.Telemetry
}

// failed counts a failed try. The message stays out of the log: providers quote prompts in theirs.
func (s *Server) failed(ctx context.Context, m *route.Model, origin *modelv1.Origin, charge *spend.Charge, err error, began bool) {
	charge.Failed(ctx, err, began)
	s.Log.DebugContext(ctx, "model call failed", "workspace", auth.From(ctx).Workspace, "run", origin.GetRunId(), "model", m.Name, "reason", fault.Reason(err))
}

// ListModels implements ModelService.
func (s *Server) ListModels(ctx context.Context, req *modelv1.ListModelsRequest) (*modelv1.ListModelsResponse, error) {
	if req.GetConnection() == "" {
		return s.Router.List(ctx)
	}
	models, err := s.Router.Served(ctx, req.GetConnection())
	return &modelv1.ListModelsResponse{Models: models}, err
}

// TestConnection implements ModelService.
func (s *Server) TestConnection(ctx context.Context, req *modelv1.TestConnectionRequest) (*modelv1.TestConnectionResponse, error) {
	if req.GetModelId() == "" {
		models, err := s.Router.Served(ctx, req.GetConnection())
		return &modelv1.TestConnectionResponse{Models: models}, err
	}
	question := &modelv1.ChatRequest{
		Model: req.GetConnection() + "/" + req.GetModelId(), MaxTokens: new(int32(16)), Whole: true,
		Messages: []*modelv1.Message{{Role: "user", Parts: []*modelv1.Part{{Content: &modelv1.Part_Text{Text: "Say OK."}}}}},
	}
	err := s.chat(ctx, question, true, func(*modelv1.ChatChunk) error { return nil })
	return &modelv1.TestConnectionResponse{Models: []string{question.GetModel()}}, err
}
