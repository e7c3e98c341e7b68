package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// cleanupPatience bounds the work that follows a deletion, and that time would also do.
const cleanupPatience = 5 * time.Second

// DeleteRun implements RunService.
func (s *Server) DeleteRun(ctx context.Context, req *executorv1.DeleteRunRequest) (*emptypb.Empty, error) {
	if err := s.Store.DeleteRun(ctx, workspace(ctx), req.GetId()); err != nil {
		return nil, err
	}
	s.emptyTrash(ctx)
	return &emptypb.Empty{}, nil
}

// DeleteSession implements RunService.
func (s *Server) DeleteSession(ctx context.Context, req *executorv1.DeleteSessionRequest) (*executorv1.DeleteSessionResponse, error) {
	deleted, interpreters, err := s.Store.DeleteSession(ctx, req.GetId(), req.GetRuns())
	if err != nil {
		return nil, err
	}
	if proto.Size(deleted) == 0 {
		missing := fault.NotFound("SESSION_NOT_FOUND", "session", req.GetId())
		missing.Message += " with anything to delete"
		return nil, missing
	}
	stopping, cancel := context.WithTimeout(ctx, cleanupPatience)
	defer cancel()
	for _, id := range interpreters {
		_, _ = s.Sandbox.StopSession(stopping, &sandboxv1.StopSessionRequest{SessionId: id}) // One that cannot be stopped has ended, or will at its timeout.
	}
	s.emptyTrash(ctx)
	return deleted, nil
}

// emptyTrash deletes blobs now, where it can. What it leaves stays listed for the janitor.
func (s *Server) emptyTrash(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, cleanupPatience)
	defer cancel()
	for count := 1; count > 0 && ctx.Err() == nil; {
		count, _ = s.Store.EmptyTrash(ctx, time.Now())
	}
}
