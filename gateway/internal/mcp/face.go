// Package mcp serves published flows as the tools of a Model Context Protocol server.
// It keeps nothing between requests, so any replica answers any of them.
package mcp

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/gateway/internal/wire"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/telemetry"
)

const (
	path = "/mcp"
	// codeRefused is JSON-RPC's first code for a server's own errors.
	codeRefused = -32000
)

// Face translates requests and replies. Like the rest of the gateway, it passes on the caller's key and decides nothing.
type Face struct {
	Flows    *flows.Client
	Identify wire.Identify
	// RequestBytes is the largest body.
	RequestBytes int
	Log          *slog.Logger
}

type serverKey struct{}

// Before serves /mcp, and passes every other request to next.
func (f *Face) Before(next http.Handler) http.Handler {
	about := &sdk.Implementation{Name: "headrace", Title: "Headrace", Version: "(devel)"}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		about.Version = build.Main.Version
	}
	// The SDK's own check of Host would refuse every request from a proxy on the same machine.
	transport := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server { return r.Context().Value(serverKey{}).(*sdk.Server) },
		&sdk.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path {
			next.ServeHTTP(w, r)
			return
		}
		telemetry.Route(r.Context(), func() string { return path })
		ctx, cancel := context.WithCancel(wire.WithKey(r.Context(), r))
		defer cancel()
		body, err := f.admit(w, r)
		if err != nil {
			wire.Refuse(w, r, func() { f.refuse(ctx, w, err) })
			return
		}
		e := &exchange{Face: f, ctx: ctx, header: r.Header, reply: newReplyWriter(w, cancel)}
		defer e.reply.close()
		r = r.WithContext(context.WithValue(ctx, serverKey{}, e.server(about)))
		r.Body = io.NopCloser(bytes.NewReader(body))
		transport.ServeHTTP(e.reply, r)
	})
}

// admit checks the key first, since MCP wants a 401 also for the requests that reach no service.
func (f *Face) admit(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if origin := r.Header.Get("Origin"); origin != "" && !ownOrigin(r, origin) {
		return nil, fault.New(codes.PermissionDenied, "ORIGIN_DENIED", "pages from %s may not call this server", fault.Quote(origin))
	}
	if _, err := f.Identify(r); err != nil {
		return nil, err
	}
	if r.Method != http.MethodPost {
		return nil, wire.WrongMethod(w, r, http.MethodPost)
	}
	return wire.ReadKeyedBody(r, f.RequestBytes)
}

// ownOrigin reports whether a page came from this server. On loopback its name must say so too: any name can be made to resolve there.
func ownOrigin(r *http.Request, origin string) bool {
	page, err := url.Parse(origin)
	if err != nil || page.Host == "" || !strings.EqualFold(page.Host, r.Host) {
		return false
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return local == nil || !local.IP.IsLoopback() || page.Hostname() == "localhost" || net.ParseIP(page.Hostname()).IsLoopback()
}

func (f *Face) refuse(ctx context.Context, w http.ResponseWriter, err error) {
	s := wire.Public(ctx, f.Log, err)
	// A status holds only valid UTF-8.
	body, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": nil, "error": map[string]any{
		"code": codeRefused, "message": s.Message(), "data": map[string]string{"reason": wire.Reason(s)},
	}}, json.Deterministic(true))
	wire.WriteFailure(w, wire.HTTPStatus(s), s, append(body, '\n'))
}

// exchange is one HTTP request, with a server of its own.
type exchange struct {
	*Face
	// ctx carries the key, and ends when the caller hangs up.
	ctx    context.Context
	header http.Header
	reply  *replyWriter
	// found is the flow that the headers name, once it has been looked up.
	found *registryv1.Signature
}

func (e *exchange) server(about *sdk.Implementation) *sdk.Server {
	server := sdk.NewServer(about, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Logging: &sdk.LoggingCapabilities{}}, //nolint:staticcheck // Clients of earlier revisions still use logging.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = private },
	})
	e.declareHeaders(server)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (result sdk.Result, err error) {
			defer func() { // This is no goroutine of the HTTP server's, so a panic would end the process.
				if cause := recover(); cause != nil {
					e.Log.ErrorContext(ctx, "an MCP request panicked", "cause", cause, "stack", string(debug.Stack()))
					result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "internal error"}
				}
			}()
			switch req := req.(type) {
			case *sdk.ListToolsRequest:
				return e.list(req)
			case *sdk.CallToolRequest:
				// The SDK completes a result only for a tool that it knows. Whether there is such a flow is for the call to find.
				server.AddTool(&sdk.Tool{Name: req.Params.Name, InputSchema: map[string]any{"type": "object"}}, e.call)
			}
			return next(ctx, method, req)
		}
	})
	return server
}
