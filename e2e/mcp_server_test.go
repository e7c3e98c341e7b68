package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// sessionServer is an MCP server of the revisions that have sessions. It lists two tools to a page.
type sessionServer struct {
	url               string
	handshakes, calls atomic.Int32
	handler           atomic.Pointer[mcp.StreamableHTTPHandler]
}

// newSessionServer asks for key in X-Key.
func newSessionServer(t *testing.T, key string) *sessionServer {
	s := &sessionServer{}
	server := mcp.NewServer(&mcp.Implementation{Name: "tests", Version: "1"}, &mcp.ServerOptions{
		PageSize: 2, InitializedHandler: func(context.Context, *mcp.InitializedRequest) { s.handshakes.Add(1) },
	})
	restart := func() {
		s.handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	}
	add := func(name, schema string, answer func(arguments string) string) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.calls.Add(1)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(string(r.Params.Arguments))}}}, nil
		})
	}
	const anything = `{"type": "object"}`
	add("echo", `{"type": "object", "properties": {"n": {"type": "integer", "default": null}}}`, func(arguments string) string { return "got " + arguments })
	add("odd.schema", `{"type": "object", "properties": {"n": {"pattern": "(?!x)"}}}`, func(arguments string) string { return "odd " + arguments })
	add("leak", anything, func(string) string { return "the key is " + key })
	add("flood", anything, func(string) string { return strings.Repeat("x", limits.Default().ReplyBytes+1) })
	add("restart", anything, func(string) string { restart(); return "restarted" })
	add("hang", anything, func(string) string { <-t.Context().Done(); return "" })
	add("vanish", anything, func(string) string { return "" })
	restart()
	s.url = listen(t, func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != key {
			http.Error(out, "who is this?", http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"name":"vanish"`)) {
			panic(http.ErrAbortHandler)
		}
		s.handler.Load().ServeHTTP(out, r)
	})
	return s
}

// toolsOffered names the tools in a request to the model.
func toolsOffered(t *testing.T, request scripted.Request) (names []string) {
	type tool struct{ Function struct{ Name string } }
	for _, offered := range fromJSON[struct{ Tools []tool }](t, string(request.Body)).Tools {
		names = append(names, offered.Function.Name)
	}
	return names
}
