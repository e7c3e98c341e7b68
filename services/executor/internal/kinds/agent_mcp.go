package kinds

import (
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/mcpclient"
)

const serversAtOnce = 8

// listing is what an MCP server offers. Its tools are nil if it was not asked, or failed and may be done without.
type listing struct {
	tools []value.Value
	url   value.Value
}

// mcpTools returns the tools of the agent's MCP servers that are not hidden, under names that none of its other tools has.
func mcpTools(s *engine.Step, hidden map[string]bool) (tools []agent.Tool, err error) {
	var servers []*flow.Tool
	taken, known := map[string]bool{}, map[string]bool{}
	for _, tool := range s.Node.Tools {
		if known[tool.Name] = true; tool.IsServer() {
			servers = append(servers, tool)
		} else {
			taken[tool.Name] = true
		}
	}
	if len(servers) == 0 {
		return nil, nil
	}
	listings := make([]listing, len(servers))
	err = s.Within("mcp").Each(len(servers), serversAtOnce, func(s *engine.Step, i int) (err error) {
		if !hidden[servers[i].Name] {
			listings[i], err = listServer(s, servers[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, server := range servers {
		for _, listed := range listings[i].tools {
			written := server.Node.Spec.GetMcp().GetPrefix() + mcpclient.Name(listed)
			usual := flow.CallableName(written)
			if known[written], known[usual] = true, true; hidden[written] || hidden[usual] {
				continue
			}
			name := usual
			for n := 2; taken[name]; n++ {
				name = flow.CallableName(usual + "_" + strconv.Itoa(n))
			}
			tool, err := serverTool(server, name, listed, listings[i].url)
			if err != nil {
				return nil, err
			}
			tools, taken[name] = append(tools, tool), true
		}
	}
	if slices.ContainsFunc(listings, func(l listing) bool { return l.tools == nil }) {
		return tools, nil
	}
	// A misspelt name would leave the tool that it meant on offer to every request.
	for _, name := range slices.Sorted(maps.Keys(hidden)) {
		if !known[name] {
			return nil, fault.Refused("MCP_TOOL_NOT_FOUND", "a skill enables %s, but the agent has no such tool%s", fault.Quote(name), suggest.HintOrList(name, slices.Sorted(maps.Keys(known))))
		}
	}
	return tools, nil
}

// listServer lists a server's tools in a step with the server's error settings. Listing twice does no harm.
func listServer(s *engine.Step, server *flow.Tool) (listing, error) {
	n := *server.Node
	n.Spec = proto.CloneOf(n.Spec)
	if n.Spec.AtMostOnce = false; n.Spec.GetOnError() == "default" {
		n.Spec.OnError = "skip" // The default value stands for a call's result.
	}
	result, err := s.RunNode(&n, s.Arrived(), nil)
	address, answered := result.Keys.Get("url")
	if err != nil || !answered || address == nil {
		return listing{}, err
	}
	tools, _ := result.Value.([]value.Value)
	return listing{tools: tools, url: address}, nil
}

// serverTool calls a listed tool in a step of its own, at the address of the listing, which no argument can change.
func serverTool(server *flow.Tool, name string, listed, address value.Value) (agent.Tool, error) {
	description, parameters, err := mcpclient.Describe(listed)
	return agent.Tool{
		Name: name, Description: description, Parameters: parameters, Open: true,
		RequiresApproval: server.RequiresApproval, ExpiresAfter: server.ExpiresAfter,
		Run: func(s *engine.Step, arguments *value.Object) (agent.Result, error) {
			n := *server.Node
			n.Name, n.Fields = name, maps.Clone(n.Fields)
			n.Fields["url"], n.Fields["tool"], n.Fields["arguments"] = expr.Constant{Value: address}, expr.Constant{Value: mcpclient.Name(listed)}, expr.Constant{Value: arguments}
			result, err := s.RunNode(&n, arguments, nil)
			if text, _ := result.Keys.Get("text"); text != nil {
				return agent.Result{Text: value.Text(text)}, err
			}
			return agent.Result{Text: value.Text(result.Value)}, err
		},
	}, err
}
