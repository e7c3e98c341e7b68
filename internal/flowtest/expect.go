package flowtest

import (
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// expectation is a turn's assertions. What is nil is not asserted.
type expectation struct {
	state *tree.Node
	// values holds the assertions on the run's own values, such as its output.
	values          []named
	path, toolCalls *tree.Node
	steps           []named
	ran, notRun     []named
	nodes, tools    []named
}

// named is a name in an assertion, with what is asserted of it, if anything.
type named struct {
	at    tree.Place
	name  string
	match matcher
}

func (r *reader) expectation(n *tree.Node) expectation {
	values := []string{"output", "outputs", "error", "sources", "variables", "cost", "tokens"}
	n = r.mapping(n, "expect", slices.Concat([]string{"state", "path", "ran", "not_run", "nodes", "tool_calls"}, values)...)
	e := expectation{state: n.Child("state"), path: n.Child("path"), toolCalls: n.Child("tool_calls")}
	if states := []string{"succeeded", "failed", "stopped", "waiting"}; e.state != nil && !slices.Contains(states, strings.ToLower(e.state.Scalar())) {
		r.fail(e.state, "state cannot be %s%s", e.state.Describe(), suggest.HintOrList(e.state.Scalar(), states))
	}
	for _, name := range values {
		if v := n.Child(name); v != nil {
			e.values = append(e.values, named{v.Place, name, r.matcher(v)})
		}
	}
	e.steps, e.ran, e.notRun = r.names(e.path), r.names(n.Child("ran")), r.names(n.Child("not_run"))
	nodes := r.mapping(n.Child("nodes"), "nodes")
	for i, key := range nodes.Keys {
		if nodes.Items[i].Kind != tree.Map || len(nodes.Items[i].Keys) == 0 {
			r.fail(nodes.Items[i], "say which of the node's values to check, as in {output: VALUE}")
			continue
		}
		e.nodes = append(e.nodes, named{key.Place, r.name(key), r.members(nodes.Items[i])})
	}
	for _, item := range list(e.toolCalls) {
		call := named{at: item.Place, name: item.Scalar()}
		if item.Kind == tree.Map {
			call.name, call.match = r.name(r.mapping(item, "a tool call", "name", "arguments").Child("name")), r.matcher(item.Child("arguments"))
		}
		if call.name == "" {
			r.fail(item, "a tool call needs a name")
		}
		e.tools = append(e.tools, call)
	}
	return e
}

func (r *reader) names(n *tree.Node) (names []named) {
	for _, item := range list(n) {
		names = append(names, named{at: item.Place, name: r.name(item)})
	}
	return names
}

func namesOf(all []named) (names []string) {
	for _, n := range all {
		names = append(names, n.name)
	}
	return names
}
