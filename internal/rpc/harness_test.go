package rpc_test

import (
	"context"
	"log/slog"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const (
	clusterSecret = "cluster"
	requestBytes  = 4096
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// standIn answers with the functions that a test sets. Authenticate tells its caller who they are.
type standIn struct {
	executorv1.UnimplementedRunServiceServer
	executorv1.UnimplementedFileServiceServer
	registryv1.UnimplementedLookupServiceServer
	start  func(context.Context, *executorv1.StartRunRequest) (*executorv1.Run, error)
	watch  func(executorv1.RunService_WatchRunServer) error
	upload func(executorv1.FileService_UploadFileServer) error
}

func (s *standIn) StartRun(ctx context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	return s.start(ctx, req)
}

func (s *standIn) WatchRun(_ *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
	return s.watch(stream)
}

func (s *standIn) UploadFile(stream executorv1.FileService_UploadFileServer) error {
	return s.upload(stream)
}

func (s *standIn) Authenticate(ctx context.Context, _ *registryv1.AuthenticateRequest) (*registryv1.Key, error) {
	p := auth.From(ctx)
	return &registryv1.Key{Workspace: p.Workspace, Role: p.Role, Name: p.Key}, nil
}

func (s *standIn) services() []rpc.Service {
	return []rpc.Service{
		{Desc: &executorv1.RunService_ServiceDesc, Impl: s},
		{Desc: &executorv1.FileService_ServiceDesc, Impl: s},
		{Desc: &registryv1.LookupService_ServiceDesc, Impl: s},
	}
}

// authenticate takes a key to be the name of its role.
func authenticate(_ context.Context, key string) (auth.Principal, error) {
	if key == "revoked" {
		return auth.Principal{}, fault.New(codes.Unauthenticated, "KEY_INVALID", "no such key")
	}
	return auth.Principal{Workspace: "w", Role: key, Key: "k"}, nil
}

func publicChain() *rpc.Chain {
	return &rpc.Chain{Guard: rpc.ByKey(authenticate), Log: slog.New(slog.DiscardHandler), MaxRequestBytes: requestBytes, Values: true}
}

func internalChain() *rpc.Chain {
	return &rpc.Chain{Guard: rpc.ByService(clusterSecret, authenticate), Log: slog.New(slog.DiscardHandler)}
}

func inProcess(chain *rpc.Chain, services []rpc.Service) grpc.ClientConnInterface {
	local := rpc.NewLocal(chain)
	local.Register(services...)
	return local
}

func overTCP(t *testing.T, chain *rpc.Chain, services []rpc.Service) grpc.ClientConnInterface {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := rpc.NewServer(chain, services)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn := must(rpc.Dial(listener.Addr().String()))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// everyWay runs test on each way in which a public call can reach s. A caller must not be able to tell them apart.
func everyWay(t *testing.T, s *standIn, test func(t *testing.T, conn grpc.ClientConnInterface)) {
	t.Run("in process", func(t *testing.T) { test(t, inProcess(publicChain(), s.services())) })
	t.Run("over TCP", func(t *testing.T) { test(t, overTCP(t, publicChain(), s.services())) })
	t.Run("forwarded", func(t *testing.T) {
		behind := rpc.AsService(overTCP(t, internalChain(), s.services()), rpc.Gateway, clusterSecret)
		var forwarded []rpc.Service
		for _, service := range s.services() {
			forwarded = append(forwarded, must(rpc.Forward(service.Desc, behind)))
		}
		test(t, overTCP(t, publicChain(), forwarded))
	})
}

func runs(conn grpc.ClientConnInterface) executorv1.RunServiceClient {
	return executorv1.NewRunServiceClient(rpc.WithKey(conn, "editor"))
}

func wantFault(t *testing.T, err error, code codes.Code, reason, words string) {
	t.Helper()
	if status.Code(err) != code || fault.Reason(fault.Relay(err)) != reason || !strings.Contains(status.Convert(err).Message(), words) {
		t.Errorf("got %v\nwant %v %s with %q", err, code, reason, words)
	}
}
