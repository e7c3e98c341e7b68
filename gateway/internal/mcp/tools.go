package mcp

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/gateway/internal/wire"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	getRun    = "headrace_get_run"
	cancelRun = "headrace_cancel_run"
	// wrapper is the one argument of a flow whose input is not an object.
	wrapper = "input"
	// private keeps one key's list out of shared caches.
	private = "private"

	// Model providers allow less in a name than MCP does, and clients pass names on.
	longestName = 64
	longestStem = longestName - len("-0123456789abcdef")
)

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	hashed    = regexp.MustCompile(`-[0-9a-f]{16}$`)
)

// toolName depends on the flow's name alone, so publishing another flow never renames a tool.
func toolName(flow string) string {
	stem := notInName.ReplaceAllString(flow, "_")
	if stem == flow && len(flow) <= longestName && flow != getRun && flow != cancelRun && !hashed.MatchString(flow) {
		return flow
	}
	digest := sha256.Sum256([]byte(flow))
	return fmt.Sprintf("%s-%x", stem[:min(len(stem), longestStem)], digest[:8])
}

// argumentsOf returns the schema of a tool's arguments, which must be an object, and whether they wrap the input.
func argumentsOf(s *registryv1.Signature) (_ *value.Object, wrapped bool) {
	schema := flows.Schema(s)
	outer := value.NewObject(4).Set("type", "object").Set("additionalProperties", false)
	switch {
	case schema == nil:
		schema = value.NewObject(2).Set("type", "string").Set("description", "The flow's input.")
	case value.Field(schema, "type") == "object":
		return schema, false
	case value.Field(schema, "type") == nil && value.Field(schema, "properties") != nil:
		return schema.Set("type", "object"), false
	default:
		if value.Field(schema, "default") == nil {
			outer.Set("required", []value.Value{wrapper})
		}
		if value.Field(schema, "$id") == nil && strings.Contains(s.GetInputSchema(), `"$ref"`) {
			schema.Set("$id", "urn:headrace:input") // Its references stay relative to itself.
		}
	}
	return outer.Set("properties", value.NewObject(1).Set(wrapper, schema)), true
}

func toolOf(s *registryv1.Signature) *sdk.Tool {
	arguments, _ := argumentsOf(s)
	return &sdk.Tool{
		Name: toolName(s.GetName()), Title: s.GetName(), InputSchema: json.RawMessage(value.JSON(arguments)),
		Description: cmp.Or(s.GetDescription(), "Runs the flow "+s.GetName()+"."),
	}
}

func runTools() []*sdk.Tool {
	arguments := json.RawMessage(`{"type":"object","properties":{"run_id":{"type":"string"}},"required":["run_id"],"additionalProperties":false}`)
	return []*sdk.Tool{
		{
			Name: getRun, Title: "Get a run's result", InputSchema: arguments, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
			Description: "Returns the result of a run that was waiting, or says that it still is. It starts nothing.",
		},
		{
			Name: cancelRun, Title: "Cancel a run", InputSchema: arguments, Annotations: &sdk.ToolAnnotations{IdempotentHint: true},
			Description: "Cancels a run that is running or waiting.",
		},
	}
}

// list gives all tools on one page, since many clients ask for no second.
func (e *exchange) list(req *sdk.ListToolsRequest) (sdk.Result, error) {
	if req.Params != nil && req.Params.Cursor != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "this server gives out no cursors"}
	}
	signatures, err := e.Flows.Runnable(e.ctx)
	if err != nil {
		return nil, &jsonrpc.Error{Code: codeRefused, Message: wire.Public(e.ctx, e.Log, err).Message()}
	}
	list := &sdk.ListToolsResult{Tools: []*sdk.Tool{}, Cacheable: sdk.Cacheable{CacheScope: private}}
	for _, s := range signatures {
		list.Tools = append(list.Tools, toolOf(s))
	}
	if len(signatures) > 0 {
		list.Tools = append(list.Tools, runTools()...)
	}
	return list, nil
}

// find returns the flow behind a tool.
func (e *exchange) find(tool string) (*registryv1.Signature, error) {
	missing := fault.NotFound(reasonNoFlow, "tool", tool)
	switch {
	case e.found != nil && toolName(e.found.GetName()) == tool:
		return e.found, nil
	case tool != "" && toolName(tool) == tool:
		return e.Flows.Signature(e.ctx, tool)
	case !hashed.MatchString(tool):
		return nil, missing
	}
	signatures, err := e.Flows.Runnable(e.ctx)
	for _, s := range signatures {
		if toolName(s.GetName()) == tool {
			return s, nil
		}
	}
	return nil, cmp.Or(err, error(missing))
}

// declareHeaders has the SDK compare the Mcp-Param headers with the arguments, if the called tool's schema asks for any.
func (e *exchange) declareHeaders(server *sdk.Server) {
	if e.header.Get("Mcp-Method") != "tools/call" {
		return
	}
	// The call itself reports a failure.
	if e.found, _ = e.find(e.header.Get("Mcp-Name")); strings.Contains(e.found.GetInputSchema(), `"x-mcp-header"`) {
		defer func() { _ = recover() }() // AddTool panics at a malformed annotation, for which clients send no header.
		server.AddTool(toolOf(e.found), e.call)
	}
}
