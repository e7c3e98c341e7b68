package engine

import (
	"slices"

	"github.com/headrace-dev/headrace/internal/flow"
)

// target is the output of the run that a node's text will be.
type target struct {
	output string
	// answer says that it is known to be the run's first output, and provisional that other text may replace it.
	answer, provisional bool
}

// targetOf returns where the text of a node that is about to run may be sent, or nil if nowhere.
// That needs a path to an output on which nothing else can arrive.
func (f *frame) targetOf(n *flow.Node) *target {
	paths := n.Relays
	if n.Kind == "output" && len(paths) == 0 && f.scope.top {
		paths = [][]*flow.Edge{nil}
	}
	if len(paths) == 0 || !f.scope.top && f.scope.target == nil {
		return nil
	}
	ahead := forecast{frame: f, running: n}
	for _, path := range paths {
		output, alone := n, true
		for _, e := range path {
			output = e.To
			alone = alone && !slices.ContainsFunc(output.In, func(other *flow.Edge) bool { return other != e && !ahead.skipsEdge(other) })
		}
		earlier := f.graph.Outputs[:max(slices.Index(f.graph.Outputs, output), 0)]
		first := !slices.ContainsFunc(earlier, func(other *flow.Node) bool { return !ahead.skipsNode(other) })
		to := target{output: output.Name, answer: first}
		if !f.scope.top {
			to, alone = *f.scope.target, alone && first
		}
		if alone {
			to.provisional = to.provisional || n.Spec.GetMaxRetries() > 0 || n.Spec.GetOnError() != "stop" || len(n.Tools) > 0
			return &to
		}
	}
	return nil
}

// forecast tells what is sure to be skipped if the running node succeeds.
type forecast struct {
	frame   *frame
	running *flow.Node
	known   map[*flow.Node]bool
}

func (a *forecast) skipsEdge(e *flow.Edge) bool {
	switch state := a.frame.edges[e.Slot]; {
	case e.From == a.running:
		return e.Port == flow.PortError
	case state.ended:
		return !state.taken
	default:
		return a.skipsNode(e.From)
	}
}

func (a *forecast) skipsNode(n *flow.Node) bool {
	// No edge on the way from the running node has ended, so that way need not be walked.
	if n.Follows(a.running) && !slices.Contains(a.running.Ports, flow.PortError) {
		return false
	}
	skipped, ok := a.known[n]
	if !ok {
		// A node in a cycle that has been entered may yet run in a later pass.
		for around := n.Cycle; around != nil; around = around.Parent {
			n = around.Head
		}
		skipped = len(n.In) > 0 && !slices.ContainsFunc(n.In, func(e *flow.Edge) bool { return !a.skipsEdge(e) })
		if a.known == nil {
			a.known = map[*flow.Node]bool{}
		}
		a.known[n] = skipped
	}
	return skipped
}
