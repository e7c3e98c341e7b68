package kinds

import (
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// toolsOf returns the tools of the step's agent that are not hidden. A hidden tool is unknown to the loop, and so cannot be called.
func (d *Deps) toolsOf(s *engine.Step, hidden map[string]bool) ([]agent.Tool, error) {
	var tools []agent.Tool
	for _, tool := range s.Node.Tools {
		if !hidden[tool.Name] && !tool.IsServer() {
			tools = append(tools, nodeTool(tool))
		}
	}
	served, err := mcpTools(s, hidden)
	return append(tools, served...), err
}

// nodeTool runs a tool's node as a step of its own, which alone opens the tool's connection.
func nodeTool(tool *flow.Tool) agent.Tool {
	return agent.Tool{
		Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters,
		RequiresApproval: tool.RequiresApproval, ExpiresAfter: tool.ExpiresAfter, Quotes: tool.Node.Kind == kindRetrieve,
		Run: func(s *engine.Step, arguments *value.Object) (agent.Result, error) {
			var arrived value.Value = arguments
			if tool.Parameters == nil {
				arrived = shieldOf(s).masked(s.Arrived())
			} else if tool.Subject != "" {
				arrived, _ = arguments.Get(tool.Subject)
			}
			result, err := s.RunNode(tool.Node, arrived, value.NewObject(1).Set("args", arguments))
			return withQueries(agent.Result{Text: toolText(tool.Node, result), Sources: result.Sources}, tool.Node, result), err
		},
	}
}

// toolText is what a model is told of a node's result. For a node that chooses, the choice is the news.
func toolText(n *flow.Node, result engine.Result) string {
	switch {
	case result.Split != nil:
		return value.Text(result.Split)
	case len(n.Ports) > 1 || n.Kind == "router":
		return value.Text(result.Keys.Clone().Set("port", result.Port).Set("output", result.Value))
	case n.Kind == "code" || n.Kind == "code_interpreter":
		return codeText(result)
	default:
		return value.Text(result.Value)
	}
}
