package flowtest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

// numbered matches what the second tool of one name gets at its end.
var numbered = regexp.MustCompile(`_[0-9]+$`)

func isAmong(tools []string, name string) bool {
	return slices.Contains(tools, name) || slices.Contains(tools, numbered.ReplaceAllString(name, ""))
}

// judgeServed returns a problem if a name that only a run can tell proves to be none of its agent's tools.
// Such a name would never run, and so pass not_run whatever the flow does.
func (o *Outcome) judgeServed(n named, f *flow.Flow) []Problem {
	node, agent, rest := resolve(f.Nodes, n.name)
	if node != nil || agent == nil {
		return nil
	}
	at := strings.TrimSuffix(n.name, rest)
	names := retrieversOf(agent)
	for _, tool := range agent.Tools {
		if names = append(names, tool.Name); !tool.IsServer() {
			continue
		}
		listed, ok := o.listedBy(at + tool.Name)
		if !ok {
			return nil // The name may be that server's.
		}
		for _, name := range listed {
			names = append(names, flow.CallableName(tool.Node.Spec.GetMcp().GetPrefix()+name))
		}
	}
	if isAmong(names, rest) {
		return nil
	}
	return []Problem{ProblemAt(n.at, "%q has no tool %q, and its MCP servers list none%s", strings.TrimSuffix(at, "/"), rest, suggest.HintOrList(rest, names))}
}

// listedBy returns the names of the tools that the MCP server at a path listed, and whether it did.
func (o *Outcome) listedBy(path string) (names []string, listed bool) {
	for _, step := range o.runsOf(path) {
		tools, ok := value.Field(step.Values, "tools").([]value.Value)
		for _, tool := range tools {
			names = append(names, value.Text(value.Field(tool, "name")))
		}
		listed = listed || ok
	}
	return names, listed
}
