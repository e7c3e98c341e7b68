package rpc_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

func echo(_ context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	return &executorv1.Run{OutputJson: req.GetInputJson(), Approvals: []*executorv1.Approval{{FormJson: req.GetInputJson()}}}, nil
}

func TestValuesAndTheirTwinsStayInStep(t *testing.T) {
	everyWay(t, &standIn{start: echo}, func(t *testing.T, conn grpc.ClientConnInterface) {
		for _, v := range []any{"text", nil, map[string]any{"a": []any{1.5, true, nil}}} {
			req := &executorv1.StartRunRequest{Input: must(structpb.NewValue(v))}
			run := must(runs(conn).StartRun(t.Context(), req))
			if req.GetInputJson() != "" || !proto.Equal(run.GetOutput(), req.GetInput()) || !proto.Equal(run.GetApprovals()[0].GetForm(), req.GetInput()) {
				t.Errorf("sent %v, got %v", req, run)
			}
		}
		const exact = `[9007199254740993,1e400]`
		run := must(runs(conn).StartRun(t.Context(), &executorv1.StartRunRequest{InputJson: exact}))
		if run.GetOutputJson() != exact || !proto.Equal(run.GetOutput(), must(structpb.NewValue([]any{9007199254740992, "1e400"}))) {
			t.Errorf("got %v", run)
		}
	})
}

func TestBadRequestsNeverReachTheHandler(t *testing.T) {
	everyWay(t, &standIn{}, func(t *testing.T, conn grpc.ClientConnInterface) {
		long := strings.Repeat("x", 257)
		for words, req := range map[string]*executorv1.StartRunRequest{
			"bytes; request_id: ":               {SessionId: long, RequestId: long},
			"flow: must not hold a NUL":         {Flow: "a\x00"},
			"set input or input_json, not both": {Input: structpb.NewNullValue(), InputJson: "1"},
			"input is not a JSON value":         {Input: structpb.NewNumberValue(math.NaN())},
		} {
			_, err := runs(conn).StartRun(t.Context(), req)
			wantFault(t, err, codes.InvalidArgument, "INVALID_REQUEST", words)
		}
		_, err := runs(conn).StartRun(t.Context(), &executorv1.StartRunRequest{Flow: strings.Repeat("x", requestBytes)})
		wantFault(t, err, codes.InvalidArgument, "REQUEST_TOO_LARGE", "4096 bytes (--max-request-bytes)")
		_, err = must(runs(conn).WatchRun(t.Context(), &executorv1.WatchRunRequest{})).Recv()
		wantFault(t, err, codes.InvalidArgument, "INVALID_REQUEST", "id: ")
	})
}

func TestOnlyFaultsReachTheCaller(t *testing.T) {
	s := &standIn{start: func(_ context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
		switch req.GetFlow() {
		case "panic":
			panic("private")
		case "status":
			return nil, status.Error(codes.NotFound, "private")
		case "outage":
			return nil, errors.Join(errors.New("private"), fault.ErrUnavailable)
		}
		return nil, fault.NotFound("FLOW_NOT_FOUND", "flow", req.GetFlow())
	}}
	everyWay(t, s, func(t *testing.T, conn grpc.ClientConnInterface) {
		for flow, want := range map[string]codes.Code{"panic": codes.Internal, "status": codes.Internal, "outage": codes.Unavailable} {
			_, err := runs(conn).StartRun(t.Context(), &executorv1.StartRunRequest{Flow: flow})
			if status.Code(err) != want || strings.Contains(err.Error(), "private") || !strings.Contains(err.Error(), "log reference") {
				t.Errorf("%s: %v", flow, err)
			}
		}
		_, err := runs(conn).StartRun(t.Context(), &executorv1.StartRunRequest{Flow: "f"})
		wantFault(t, err, codes.NotFound, "FLOW_NOT_FOUND", `no flow "f"`)
		wantFault(t, conn.Invoke(t.Context(), "/no.Service/Method", &executorv1.Run{}, &executorv1.Run{}), codes.Unimplemented, "", "no.Service")
	})
}

func TestHandlersGetTheDeadlineButNoValues(t *testing.T) {
	type key struct{}
	s := &standIn{start: func(ctx context.Context, _ *executorv1.StartRunRequest) (*executorv1.Run, error) {
		if _, ok := ctx.Deadline(); !ok || ctx.Value(key{}) != nil {
			return nil, fault.Invalid("WRONG_CONTEXT", "%v", ctx)
		}
		return &executorv1.Run{}, nil
	}}
	everyWay(t, s, func(t *testing.T, conn grpc.ClientConnInterface) {
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), key{}, 1), math.MaxInt64/2)
		defer cancel()
		if _, err := runs(conn).StartRun(ctx, &executorv1.StartRunRequest{}); err != nil {
			t.Error(err)
		}
	})
}

func TestACancelledCallIsNotMade(t *testing.T) {
	var calls atomic.Int32
	s := &standIn{start: func(context.Context, *executorv1.StartRunRequest) (*executorv1.Run, error) {
		calls.Add(1)
		return &executorv1.Run{}, nil
	}}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	client := runs(inProcess(publicChain(), s.services()))
	_, unary := client.StartRun(ctx, &executorv1.StartRunRequest{})
	_, stream := client.WatchRun(ctx, &executorv1.WatchRunRequest{Id: "r"})
	if status.Code(unary) != codes.Canceled || status.Code(stream) != codes.Canceled || calls.Load() != 0 {
		t.Errorf("got %v and %v after %d calls", unary, stream, calls.Load())
	}
}

func TestContextsDerivedInALocalCallCostNoGoroutine(t *testing.T) {
	const contexts = 1000
	s := &standIn{start: func(ctx context.Context, _ *executorv1.StartRunRequest) (*executorv1.Run, error) {
		for range contexts {
			_, cancel := context.WithCancel(ctx)
			defer cancel()
		}
		return &executorv1.Run{Revision: int32(runtime.NumGoroutine())}, nil
	}}
	if n := must(runs(inProcess(publicChain(), s.services())).StartRun(t.Context(), &executorv1.StartRunRequest{})).GetRevision(); n >= contexts {
		t.Errorf("there are %d goroutines", n)
	}
}

func TestACallerCanAskForTheTwinsAlone(t *testing.T) {
	chain := &rpc.Chain{Guard: func(ctx context.Context, _ *apiv1.Access) (context.Context, error) { return ctx, nil }, Values: true}
	local := rpc.NewLocal(chain)
	local.Register(rpc.Service{Desc: &executorv1.RunService_ServiceDesc, Impl: &standIn{start: echo}})
	run := must(runs(rpc.WithKeyForJSON(local, "any")).StartRun(t.Context(), &executorv1.StartRunRequest{InputJson: "[1]"}))
	if run.GetOutputJson() != "[1]" || run.GetOutput() != nil {
		t.Errorf("got %v", run)
	}
}
