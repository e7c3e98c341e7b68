// Package mcpclient lists and calls the tools of MCP servers over Streamable HTTP.
package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	mostPages   = 100
	reasonError = "MCP_ERROR"
)

// Server is an MCP server, as one run reaches it.
type Server struct {
	URL *url.URL
	// Via, if set, must own URL.
	Via *connection.Connection
	// Transport must dial through the guard.
	Transport http.RoundTripper
	// Workspace and Run say whose session may be used.
	Workspace, Run string
	// ReplyBytes caps each reply, and all the pages of a listing together.
	ReplyBytes int
	Values     value.Limits
}

// List returns {name, description, input_schema} for each of a server's tools.
func (p *Sessions) List(ctx context.Context, server Server) ([]value.Value, error) {
	listed, err := p.use(ctx, server, func(ctx context.Context, session *mcp.ClientSession) (value.Value, error) {
		return server.list(ctx, session)
	})
	tools, _ := listed.([]value.Value)
	return tools, err
}

func (s Server) list(ctx context.Context, session *mcp.ClientSession) ([]value.Value, error) {
	tools, seen, size, cursor := []value.Value{}, map[string]bool{}, 0, ""
	for range mostPages {
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if tool == nil || tool.Name == "" || seen[tool.Name] {
				continue
			}
			written, _ := json.Marshal(tool.InputSchema) // It was decoded from JSON.
			parameters, _ := s.Values.Parse(written)     // One that is too deep counts as absent.
			if size += len(tool.Name) + len(tool.Description) + len(written); size > s.ReplyBytes {
				return nil, fault.Refused(egress.ReasonTooLarge, "%s lists more than %d bytes of tools (--max-reply-bytes)", s, s.ReplyBytes)
			}
			seen[tool.Name] = true
			tools = append(tools, value.NewObject(3).Set("name", tool.Name).Set("description", tool.Description).Set("input_schema", parameters))
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, fault.Refused(reasonError, "%s lists more than %d pages of tools", s, mostPages)
}

// Call calls a tool and returns MCP's result object. A server can tell a repeated call by its key.
func (p *Sessions) Call(ctx context.Context, server Server, tool string, arguments *value.Object, key string) (value.Value, error) {
	return p.use(ctx, server, func(ctx context.Context, session *mcp.ClientSession) (value.Value, error) {
		call := func() (*mcp.CallToolResult, error) {
			return session.CallTool(ctx, &mcp.CallToolParams{
				Name: tool, Arguments: json.RawMessage(value.JSON(cmp.Or(arguments, &value.Object{}))), Meta: mcp.Meta{"dev.headrace/idempotency-key": key},
			})
		}
		result, err := call()
		// A tool may want arguments repeated in headers, which the SDK knows only from this session's listing.
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == mcp.CodeHeaderMismatch {
			if _, err = server.list(ctx, session); err == nil {
				result, err = call()
			}
		}
		if err != nil {
			return nil, err
		}
		if result.NeedsInput() {
			return nil, fault.Refused(reasonError, "%s asks for more input, which a flow cannot give", server)
		}
		written, err := server.Values.Parse(exchangeOf(ctx).result())
		if err != nil {
			return nil, fault.Refused(reasonError, "%s gave a result that cannot be read: %v", server, err)
		}
		return written, nil
	})
}

// String names the server by its origin alone, since some keep a key in their path.
func (s Server) String() string { return "the MCP server at " + connection.Origin(s.URL) }

// explain turns what the SDK returned into a fault, by what the HTTP requests under it met.
func (s Server) explain(err error, seen outcome) error {
	if known, ok := errors.AsType[*fault.Error](errors.Join(seen.broken, err)); ok {
		return known
	}
	said := func(text string) string { return fault.Clip(value.Text(s.redact(text)), 500) }
	switch {
	case seen.broken != nil:
		return fault.Refused("MCP_UNREACHABLE", "%s cannot be reached: %s", s, said(seen.broken.Error()))
	case seen.status == http.StatusUnauthorized || seen.status == http.StatusForbidden:
		return fault.Refused("MCP_UNAUTHORIZED", "%s answered %d; it needs a connection with a secret that it accepts", s, seen.status)
	case seen.status/100 == 3:
		return fault.Refused(reasonError, "%s answered %d, and redirects are not followed; give its final address", s, seen.status)
	default:
		return fault.Refused(reasonError, "%s failed: %s", s, said(err.Error()))
	}
}

func (s Server) redact(v value.Value) value.Value {
	if s.Via == nil {
		return v
	}
	switch v := v.(type) {
	case string:
		return s.Via.Redact(v)
	case []value.Value:
		for i := range v {
			v[i] = s.redact(v[i])
		}
	case *value.Object:
		clean := value.NewObject(v.Len())
		for name, item := range v.All() {
			clean.Set(s.Via.Redact(name), s.redact(item))
		}
		return clean
	}
	return v
}
