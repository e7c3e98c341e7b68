package flowtest

import (
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// mostSuggested bounds the paths that are searched for a suggestion, since subflows can multiply them.
const mostSuggested = 5000

// CheckNames returns a problem for each node or port that the file names and the flow does not have. It comes before any Judge.
func (file *File) CheckNames(f *flow.Flow) (problems []Problem) {
	find := func(at tree.Place, path string) *flow.Node {
		n, agent, _ := resolve(f.Nodes, path)
		if n == nil && agent == nil {
			problems = append(problems, ProblemAt(at, "no node %q in the flow %q%s", path, f.Name, hint(f, path)))
		}
		return n
	}
	for _, c := range file.Cases {
		for _, t := range c.Turns {
			t.flow = f
			for _, s := range t.StandIns {
				n := find(s.At, s.Path)
				for i, item := range s.Items {
					if n != nil && item.Port != "" && !slices.Contains(n.Ports, item.Port) {
						problems = append(problems, ProblemAt(s.places[i], "%q has no port %q%s", s.Path, item.Port, suggest.HintOrList(item.Port, n.Ports)))
					}
				}
			}
			for _, s := range t.Decisions {
				find(s.At, s.Path)
			}
			for _, s := range t.Verdicts {
				find(s.At, s.Path)
			}
			names := slices.Concat(t.expect.ran, t.expect.notRun, t.expect.nodes)
			if t.Recorded == nil { // A recorded path that is out of date is a change to show, and to accept.
				names = append(names, t.expect.steps...)
			}
			for _, n := range names {
				find(n.at, n.name)
			}
		}
	}
	return problems
}

// within returns the nodes that run inside a node: a subflow's, and an agent's tools, retrievers and workers.
func within(n *flow.Node) (nodes []*flow.Node) {
	if child := n.Links["flow"]; child != nil && child.Flow != nil {
		return child.Flow.Nodes
	}
	for _, tool := range n.Tools {
		nodes = append(nodes, tool.Node)
	}
	for _, worker := range n.Workers {
		nodes = append(nodes, worker.Node)
	}
	return nodes
}

// resolve finds the node at a path. For a tool whose name only a run can tell, it returns its agent and the rest of the path instead.
func resolve(nodes []*flow.Node, path string) (node, agent *flow.Node, rest string) {
	for _, n := range nodes {
		rest, inside := strings.CutPrefix(path, n.Name+"/")
		if n.Name == path {
			return n, nil, ""
		} else if !inside {
			continue
		}
		if node, agent, rest := resolve(within(n), rest); node != nil || agent != nil {
			return node, agent, rest
		}
		if slices.ContainsFunc(n.Tools, (*flow.Tool).IsServer) || isAmong(retrieversOf(n), rest) {
			return nil, n, rest
		}
	}
	return nil, nil, ""
}

func retrieversOf(agent *flow.Node) (names []string) {
	for _, retriever := range agent.Spec.GetAgent().GetRetrievers() {
		names = append(names, flow.RetrieverName(retriever))
	}
	return names
}

func hint(f *flow.Flow, wrong string) string {
	var paths []string
	var gather func(prefix string, nodes []*flow.Node)
	gather = func(prefix string, nodes []*flow.Node) {
		for _, n := range nodes {
			if len(paths) < mostSuggested {
				paths = append(paths, prefix+n.Name)
				for _, name := range retrieversOf(n) {
					paths = append(paths, prefix+n.Name+"/"+name)
				}
				gather(prefix+n.Name+"/", within(n))
			}
		}
	}
	gather("", f.Nodes)
	if i := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/"+wrong) }); i >= 0 {
		return suggest.Hint(paths[i], paths[i:i+1])
	}
	if len(paths) > 20 {
		return suggest.Hint(wrong, paths)
	}
	return suggest.HintOrList(wrong, paths)
}
