// Package api is the executor's gRPC services.
package api

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/bundles"
	"github.com/headrace-dev/headrace/services/executor/internal/driver"
	"github.com/headrace-dev/headrace/services/executor/internal/notify"
	"github.com/headrace-dev/headrace/services/executor/internal/rehearsal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
	"github.com/headrace-dev/headrace/services/executor/internal/trace"
)

// pollInterval is the longest that a follower goes without reading SQL, should every message be lost.
const pollInterval = time.Second

// Server implements the three services.
type Server struct {
	executorv1.UnimplementedRunServiceServer
	executorv1.UnimplementedApprovalServiceServer
	executorv1.UnimplementedFileServiceServer

	Store   *store.Store
	Driver  *driver.Driver
	Bundles *bundles.Cache
	Bus     notify.Bus
	Sandbox sandboxv1.SandboxServiceClient
	Limits  limits.Limits
	Lookout *Lookout
	// Traces holds the journals whose steps are being listed.
	Traces *cache.Shelf[*trace.Trace]
	// Connections is asked about callbacks only.
	Connections *connection.Client

	Rehearser *rehearsal.Rehearser
}

// Services lists what to register.
func (s *Server) Services() []rpc.Service {
	return []rpc.Service{
		{Desc: &executorv1.RunService_ServiceDesc, Impl: s},
		{Desc: &executorv1.ApprovalService_ServiceDesc, Impl: s},
		{Desc: &executorv1.FileService_ServiceDesc, Impl: s},
	}
}

func workspace(ctx context.Context) string { return auth.From(ctx).Workspace }

func stopping(runID string) error {
	return fault.New(codes.Unavailable, "SERVER_STOPPING", "this server is stopping; the run %s is not lost, so ask for it again", runID)
}

// summary is a run as lists show it.
func summary(row *store.Run) *executorv1.Run {
	run := &executorv1.Run{
		Id: row.ID, State: row.State, Flow: row.Flow, Revision: row.Revision, SessionId: row.SessionID, ForkedFrom: row.ForkedFrom, Trigger: row.Trigger,
		Error: row.Outcome.GetError(), Usage: row.Outcome.GetUsage(), CreateTime: store.Timestamp(row.CreatedAt), EndTime: store.Timestamp(row.EndedAt),
		TraceId: telemetry.TraceID(row.TraceParent),
	}
	if row.State == executorv1.Run_WAITING {
		run.WakeTime = store.Timestamp(row.DueAt)
	}
	return run
}

// whole is a run with its outputs and pending approvals.
func (s *Server) whole(ctx context.Context, row *store.Run) (*executorv1.Run, error) {
	run := summary(row)
	outputs, err := s.Store.Fetch(ctx, row.Outputs)
	if err != nil {
		return nil, err
	}
	if first := value.FirstField(outputs); first != nil {
		run.OutputJson, run.OutputsJson = string(first), string(outputs)
	}
	if kept := row.Outcome.GetSources(); kept != nil {
		sources, err := s.Store.Fetch(ctx, kept)
		if err != nil {
			return nil, err
		}
		run.SourcesJson = string(sources)
	}
	if !store.Ended(row.State) {
		run.Approvals, err = s.Store.Pending(ctx, row.Workspace, row.ID, "", rpc.LargestPage)
		hideUnchecked(ctx, run.GetApprovals()...)
	}
	return run, err
}
