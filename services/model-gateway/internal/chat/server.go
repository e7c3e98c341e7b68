// Package chat serves ModelService.
package chat

import (
	"log/slog"

	"google.golang.org/grpc"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// Server puts a provider on the wire.
type Server struct {
	modelv1.UnimplementedModelServiceServer

	models provider.Provider
	log    *slog.Logger
}

// NewServer returns a server that asks models.
func NewServer(models provider.Provider, log *slog.Logger) *Server {
	return &Server{models: models, log: log}
}

// Chat implements ModelService.
func (s *Server) Chat(req *modelv1.ChatRequest, stream grpc.ServerStreamingServer[modelv1.ChatChunk]) error {
	ctx := stream.Context()
	for chunk, err := range s.models.Chat(ctx, req) {
		if err != nil {
			// The message stays out of the log: providers quote prompts in theirs.
			s.log.DebugContext(ctx, "model call failed", "workspace", auth.From(ctx).Workspace, "model", req.GetModel(), "reason", fault.Reason(err))
			return err
		}
		if err := stream.Send(chunk); err != nil {
			return err
		}
	}
	return nil
}
