package sandbox_test

import (
	"context"
	"testing"

	"google.golang.org/grpc"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	sandbox "github.com/headrace-dev/headrace/services/code-sandbox"
)

type replica struct {
	sandboxv1.SandboxServiceClient
	server sandboxv1.SandboxServiceServer
}

func (r replica) ExecuteCommand(ctx context.Context, req *sandboxv1.ExecuteCommandRequest, _ ...grpc.CallOption) (*sandboxv1.ExecuteCommandResponse, error) {
	return r.server.ExecuteCommand(ctx, req)
}

func TestCallsReachTheReplicaThatHoldsTheSession(t *testing.T) {
	holder, ctx := start(t, func(c *sandbox.Config) { c.Addr = "holder" }), in(t, "a")
	var dialled string
	other := sandbox.New(sandbox.DefaultConfig(), sandbox.Deps{Secret: "secret", Replica: func(addr string) (sandboxv1.SandboxServiceClient, func() error, error) {
		dialled = addr
		return replica{server: holder}, func() error { return nil }, nil
	}}).Services()[0].Impl.(sandboxv1.SandboxServiceServer)
	id := must(holder.StartSession(ctx, &sandboxv1.StartSessionRequest{})).GetSessionId()
	r := must(other.ExecuteCommand(ctx, &sandboxv1.ExecuteCommandRequest{SessionId: id, Command: "echo here"}))
	if dialled != "holder" || r.GetOutcome().GetResult() != "here\n" {
		t.Errorf("dialled %q, got %v", dialled, r)
	}
}
