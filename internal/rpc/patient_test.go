package rpc_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

type idleRuns struct {
	executorv1.UnimplementedRunServiceServer
}

func (idleRuns) GetRun(_ context.Context, req *executorv1.GetRunRequest) (*executorv1.Run, error) {
	return &executorv1.Run{Id: req.GetId()}, nil
}

func (idleRuns) WatchRun(req *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
	return stream.Send(&executorv1.Event{Id: req.GetId()})
}

func TestPatienceSitsOutRefusalsAndNothingElse(t *testing.T) {
	calls := map[string]func(context.Context, executorv1.RunServiceClient) (string, error){
		"unary": func(ctx context.Context, runs executorv1.RunServiceClient) (string, error) {
			run, err := runs.GetRun(ctx, &executorv1.GetRunRequest{Id: "r"})
			return run.GetId(), err
		},
		"stream": func(ctx context.Context, runs executorv1.RunServiceClient) (string, error) {
			watch, err := runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: "r"})
			if err != nil {
				return "", err
			}
			event, err := watch.Recv()
			return event.GetId(), err
		},
	}
	overloaded := fault.Overloaded("calls", "--max-calls")
	providers := &fault.Error{Code: codes.ResourceExhausted, Reason: "RATE_LIMITED", RetryAfter: time.Second}
	once := func(_ *fault.Error, waited time.Duration) bool { return waited == 0 }
	for name, c := range map[string]struct {
		refusal  error
		patience rpc.Patience
		tries    int32
		answer   string
	}{
		"overload":           {overloaded, nil, 3, "r"},
		"little patience":    {overloaded, once, 2, ""},
		"a provider's limit": {providers, nil, 1, ""},
	} {
		for shape, call := range calls {
			t.Run(name+"/"+shape, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var tries atomic.Int32
					local := rpc.NewLocal(&rpc.Chain{Log: slog.Default(), Guard: func(ctx context.Context, _ *apiv1.Access) (context.Context, error) {
						if tries.Add(1) < 3 {
							return nil, c.refusal
						}
						return ctx, nil
					}})
					local.Register(rpc.Service{Desc: &executorv1.RunService_ServiceDesc, Impl: idleRuns{}})
					began := time.Now()
					answer, err := call(t.Context(), executorv1.NewRunServiceClient(c.patience.On(local)))
					if answer != c.answer || (err == nil) != (answer != "") || tries.Load() != c.tries {
						t.Errorf("got %q and %v after %d tries", answer, err, tries.Load())
					}
					if waited := time.Since(began); waited < time.Duration(c.tries-1)*time.Second {
						t.Errorf("the tries came within %v of the simulated clock", waited)
					}
				})
			})
		}
	}
}
