package gateway_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/gateway"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const (
	clusterSecret = "cluster"
	requestBytes  = 1 << 20
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// executor stands in for the executor. A test sets the functions that it needs.
type executor struct {
	executorv1.UnimplementedRunServiceServer
	executorv1.UnimplementedFileServiceServer
	start    func(context.Context, *executorv1.StartRunRequest) (*executorv1.Run, error)
	list     func(*executorv1.ListRunsRequest) *executorv1.ListRunsResponse
	watch    func(*executorv1.WatchRunRequest, executorv1.RunService_WatchRunServer) error
	upload   func(executorv1.FileService_UploadFileServer) error
	download func(executorv1.FileService_DownloadFileServer) error
}

func (e *executor) StartRun(ctx context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	return e.start(ctx, req)
}

func (e *executor) ListRuns(_ context.Context, req *executorv1.ListRunsRequest) (*executorv1.ListRunsResponse, error) {
	return e.list(req), nil
}

func (e *executor) WatchRun(req *executorv1.WatchRunRequest, stream executorv1.RunService_WatchRunServer) error {
	return e.watch(req, stream)
}

func (e *executor) UploadFile(stream executorv1.FileService_UploadFileServer) error {
	return e.upload(stream)
}

func (e *executor) DownloadFile(_ *executorv1.DownloadFileRequest, stream executorv1.FileService_DownloadFileServer) error {
	return e.download(stream)
}

func (e *executor) services() []rpc.Service {
	return []rpc.Service{{Desc: &executorv1.RunService_ServiceDesc, Impl: e}, {Desc: &executorv1.FileService_ServiceDesc, Impl: e}}
}

// chain knows two keys, each of which is the name of its role.
func chain() *rpc.Chain {
	return &rpc.Chain{Log: quiet, Guard: rpc.ByService(clusterSecret, func(_ context.Context, key string) (auth.Principal, error) {
		if key != "editor" && key != "viewer" {
			return auth.Principal{}, fault.New(codes.Unauthenticated, "KEY_INVALID", "no such key")
		}
		return auth.Principal{Workspace: "w", Role: key, Key: key}, nil
	})}
}

func (e *executor) inProcess() grpc.ClientConnInterface {
	local := rpc.NewLocal(chain())
	local.Register(e.services()...)
	return local
}

func (e *executor) overTCP(t *testing.T) (*grpc.ClientConn, *grpc.Server) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := rpc.NewServer(chain(), e.services())
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn := must(rpc.Dial(listener.Addr().String()))
	t.Cleanup(func() { _ = conn.Close() })
	return conn, server
}

func handler(t *testing.T, conn grpc.ClientConnInterface) http.Handler {
	conn = rpc.AsService(conn, rpc.Gateway, clusterSecret)
	cfg := gateway.Config{Limits: limits.Limits{RequestBytes: requestBytes, FileBytes: fileBytes}}
	return must(gateway.New(t.Context(), cfg, gateway.Deps{Registry: conn, Executor: conn, Models: conn, Retrieval: conn, Guardrail: conn, Sandbox: conn, Log: quiet}))
}

// client calls a gateway on loopback, as an editor unless told otherwise.
type client struct {
	*testing.T
	url string
}

func serve(t *testing.T, h http.Handler) client {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return client{t, server.URL}
}

// bothWays runs test with the executor in the gateway's process, and then behind a socket.
func bothWays(t *testing.T, e *executor, test func(c client)) {
	t.Run("in process", func(t *testing.T) { test(serve(t, handler(t, e.inProcess()))) })
	t.Run("over TCP", func(t *testing.T) {
		conn, _ := e.overTCP(t)
		test(serve(t, handler(t, conn)))
	})
}

// reply is a response whose body is closed when the test ends.
type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   io.ReadCloser
}

// do takes a line such as "GET /v1/runs", and headers as names and values in turn.
func (c client) do(line string, body io.Reader, headers ...string) reply {
	c.Helper()
	method, path, _ := strings.Cut(line, " ")
	req := must(http.NewRequestWithContext(c.Context(), method, c.url+path, body))
	req.Header.Set("Authorization", "Bearer editor")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { _ = resp.Body.Close() })
	return reply{c.T, resp.StatusCode, resp.Header, resp.Body}
}

func (r reply) text() string { return string(must(io.ReadAll(r.body))) }

func (r reply) wantBody(want string) {
	r.t.Helper()
	if got := r.text(); r.status != http.StatusOK || got != want {
		r.t.Errorf("got %d %s\n    want %s", r.status, got, want)
	}
}

func (r reply) wantHeader(name, want string) {
	r.t.Helper()
	if got := r.header.Get(name); got != want {
		r.t.Errorf("%s is %q, want %q", name, got, want)
	}
}

// wantError returns the error's message, which must hold words.
func (r reply) wantError(status int, reason, words string) string {
	r.t.Helper()
	var body struct {
		Message string
		Details []struct{ Reason string }
	}
	text := r.text()
	if json.Unmarshal([]byte(text), &body) != nil || r.status != status || len(body.Details) == 0 ||
		body.Details[0].Reason != reason || !strings.Contains(body.Message, words) {
		r.t.Errorf("got %d %s\nwant %d %s with %q", r.status, text, status, reason, words)
	}
	r.wantHeader("Content-Type", "application/json")
	return body.Message
}
