package flow

import (
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// findRelays finds, for each node that can stream, the paths on which its text would be an answer.
func (c *compiler) findRelays() {
	var gates []*Node
	for _, n := range c.sorted {
		if n.isGate() {
			gates = append(gates, n)
		}
	}
	_, beforeGate := search(gates, upstream, func(*Edge) bool { return true })
	for _, n := range c.flow.Graph.Nodes {
		// What follows a node's failure does not follow its text.
		gated := func(e *Edge) bool { return e.Port != PortError && beforeGate[e.To] }
		if n.writesText() && n.Cycle == nil && !slices.ContainsFunc(n.Out, gated) {
			n.Relays = relaysFrom(n)
		}
	}
}

// isGate reports whether n decides where a value goes.
func (n *Node) isGate() bool {
	return !slices.Contains(n.Ports, PortOut) || n.Kind == "router" || n.Spec.GetOutput().GetAction() == "error"
}

func (n *Node) writesText() bool {
	if agent := n.Spec.GetAgent(); agent != nil {
		return n.Schema == nil && len(agent.GetGuardrails()) == 0 && agent.GetToolProtocol() == "native"
	}
	return n.Kind == "model" && n.Schema == nil || n.Kind == "subflow" || n.Spec.GetOutput().GetAction() == "response"
}

// relays reports whether n passes on a single arrival as it is.
func (n *Node) relays() bool {
	switch kind := n.Spec.GetKind().(type) {
	case *flowv1.Node_Transform:
		return kind.Transform.Template == nil && kind.Transform.GetValue() == "" && !kind.Transform.GetParseJson()
	case *flowv1.Node_Merge:
		return kind.Merge.GetMode() == "concat" || kind.Merge.GetMode() == "first"
	case *flowv1.Node_Output:
		return kind.Output.GetAction() == "passthrough"
	case *flowv1.Node_Set, *flowv1.Node_Reply:
		return true
	default:
		return false
	}
}

// relaysFrom returns one path to each output that n's text can reach unchanged. An output's own path is empty.
func relaysFrom(n *Node) [][]*Edge {
	if n.Kind == "output" {
		return [][]*Edge{nil}
	}
	by := map[*Node]*Edge{}
	reached, _ := search([]*Node{n}, downstream, func(e *Edge) bool {
		passes := e.Port == PortOut && e.To.relays() && e.To.Cycle == nil && by[e.To] == nil
		if passes {
			by[e.To] = e
		}
		return passes
	})
	var paths [][]*Edge
	slices.SortFunc(reached, func(a, b *Node) int { return a.Slot - b.Slot })
	for _, output := range reached {
		if output.Kind == "output" {
			var path []*Edge
			for at := output; at != n; at = by[at].From {
				path = append(path, by[at])
			}
			slices.Reverse(path)
			paths = append(paths, path)
		}
	}
	return paths
}
