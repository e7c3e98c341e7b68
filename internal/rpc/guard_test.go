package rpc_test

import (
	"context"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/rpc"
)

func whoAmI(ctx context.Context, _ *executorv1.StartRunRequest) (*executorv1.Run, error) {
	return &executorv1.Run{Id: auth.From(ctx).Workspace + "/" + auth.From(ctx).Role}, nil
}

func TestPublicCallsAreAdmittedByKey(t *testing.T) {
	everyWay(t, &standIn{start: whoAmI}, func(t *testing.T, conn grpc.ClientConnInterface) {
		start := func(headers ...string) (*executorv1.Run, error) {
			ctx := auth.With(t.Context(), auth.Principal{Workspace: "other", Role: auth.Admin})
			return executorv1.NewRunServiceClient(conn).StartRun(metadata.AppendToOutgoingContext(ctx, headers...), &executorv1.StartRunRequest{})
		}
		for header, want := range map[string]string{"Bearer caller": "w/caller", "bearer  admin": "w/admin"} {
			if run, err := start("authorization", header, "headrace-principal", "other admin k"); run.GetId() != want {
				t.Errorf("%s: got %v, %v", header, run, err)
			}
		}
		for _, headers := range [][]string{
			nil, {"authorization", "Bearer"}, {"authorization", "editor"},
			{"authorization", "Bearer editor", "authorization", "Bearer admin"},
			{"headrace-service", "executor", "headrace-cluster-secret", clusterSecret},
		} {
			_, err := start(headers...)
			wantFault(t, err, codes.Unauthenticated, "KEY_MISSING", "Authorization: Bearer KEY")
		}
		_, err := start("authorization", "Bearer revoked")
		wantFault(t, err, codes.Unauthenticated, "KEY_INVALID", "no such key")
		_, err = start("authorization", "Bearer viewer")
		wantFault(t, err, codes.PermissionDenied, "ROLE_DENIED", "needs the role editor or caller")

		_, err = registryv1.NewLookupServiceClient(rpc.WithKey(conn, auth.Admin)).Authenticate(t.Context(), &registryv1.AuthenticateRequest{})
		wantFault(t, err, codes.PermissionDenied, "ROLE_DENIED", "no API key may")
		_, err = must(executorv1.NewRunServiceClient(conn).WatchRun(t.Context(), &executorv1.WatchRunRequest{Id: "r"})).Recv()
		wantFault(t, err, codes.Unauthenticated, "KEY_MISSING", "API key")
	})
}

func TestInternalCallsAreAdmittedByService(t *testing.T) {
	services := (&standIn{start: whoAmI}).services()
	for _, conn := range []grpc.ClientConnInterface{inProcess(internalChain(), services), overTCP(t, internalChain(), services)} {
		ctx := auth.With(t.Context(), auth.Principal{Workspace: "team", Role: auth.Caller, Key: "ci"})
		lookup := func(conn grpc.ClientConnInterface) (*registryv1.Key, error) {
			return registryv1.NewLookupServiceClient(conn).Authenticate(ctx, &registryv1.AuthenticateRequest{})
		}
		executor, gateway := rpc.AsService(conn, "executor", clusterSecret), rpc.AsService(conn, rpc.Gateway, clusterSecret)
		if key, err := lookup(executor); key.GetWorkspace() != "team" || key.GetRole() != auth.Caller || key.GetName() != "ci" {
			t.Errorf("the principal arrived as %v, %v", key, err)
		}
		for _, outsider := range []grpc.ClientConnInterface{conn, rpc.WithKey(conn, auth.Admin), rpc.AsService(conn, "executor", "wrong")} {
			_, err := lookup(outsider)
			wantFault(t, err, codes.Unavailable, "", "--cluster-secret")
		}
		_, err := executorv1.NewRunServiceClient(executor).StartRun(ctx, &executorv1.StartRunRequest{})
		wantFault(t, err, codes.PermissionDenied, "SERVICE_DENIED", `"executor"`)

		// The gateway has its caller's key or nothing.
		_, err = executorv1.NewRunServiceClient(gateway).StartRun(ctx, &executorv1.StartRunRequest{})
		wantFault(t, err, codes.Unauthenticated, "KEY_MISSING", "API key")
		_, err = lookup(rpc.WithKey(gateway, auth.Admin))
		wantFault(t, err, codes.PermissionDenied, "ROLE_DENIED", "no API key may")
	}
}

func TestHealthNeedsNoKey(t *testing.T) {
	conn := overTCP(t, publicChain(), []rpc.Service{{Desc: &healthv1.Health_ServiceDesc, Impl: health.NewServer()}})
	reply, err := healthv1.NewHealthClient(conn).Check(t.Context(), &healthv1.HealthCheckRequest{})
	if reply.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		t.Errorf("got %v, %v", reply, err)
	}
}
