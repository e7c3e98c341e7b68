package flow

import (
	"fmt"
	"slices"

	"github.com/headrace-dev/headrace/internal/flow/expr"
)

// ancestry is what lies upstream of one node in its own graph.
type ancestry struct {
	// nearest holds the nodes from which a path leads to it, those of this pass first, then by distance.
	nearest []*Node
	// finished holds those that have run or been skipped when it runs. The rest stand as the previous pass left them.
	finished, linked map[*Node]bool
}

// holds reports whether e leads from one node of g to another.
func (g *Graph) holds(e *Edge) bool { return graphOf(e) == g && e.From.Graph == g && !e.returns() }

func (n *Node) predecessors() ([]*Node, map[*Node]bool) {
	nearest, has := search([]*Node{n}, upstream, func(e *Edge) bool { return n.Graph.holds(e) && (!e.Back || !e.Within.Contains(n)) })
	delete(has, n)
	return nearest[1:], has
}

// Follows reports whether, within one pass of the cycles that they share, n waits for other.
func (n *Node) Follows(other *Node) bool {
	_, has := n.predecessors()
	for around := other.Cycle; around != nil && !around.Contains(n); around = around.Parent {
		other = around.Head // What follows a cycle waits for its dead ends too.
	}
	return has[other]
}

func (b *binder) ancestryOf(n *Node) *ancestry {
	if known := b.ancestries[n]; known != nil {
		return known
	}
	within := n.Graph.holds
	a := &ancestry{}
	a.nearest, a.finished = n.predecessors()
	a.linked = a.finished
	if n.Cycle != nil {
		var sources []*Node
		for _, e := range n.into {
			if within(e) {
				sources = append(sources, e.From)
			}
		}
		var all []*Node
		all, a.linked = search(sources, upstream, within)
		a.nearest = append(a.nearest, slices.DeleteFunc(all, func(other *Node) bool { return a.finished[other] })...)
	}
	b.ancestries[n] = a
	return a
}

// slot locates a node's values for a reader up loop bodies below n.
func (a *ancestry) slot(n, read *Node, up int) expr.Slot {
	slot := expr.Slot{Up: up, Node: read.Slot, Before: -1}
	if !a.finished[read] {
		around := n.Cycle
		for !around.Contains(read) {
			around = around.Parent
		}
		slot.Before = around.Slot
	}
	return slot
}

// locate binds one key of a node, if the reader may read it.
func (b *binder) locate(read *Node, key string) (*expr.Ref, error) {
	ref := &expr.Ref{Source: expr.NodeKey, Key: key}
	if !b.structured || b.reader.order == 0 || read.order == 0 {
		return ref, nil // The graph's own fault has been reported.
	}
	n, up := b.reader, 0
	for ; n.Graph != read.Graph; n, up = n.Graph.Loop, up+1 {
		if n.Graph.Loop == nil {
			return nil, fmt.Errorf("%s is in the body of the loop %s, where each item has state of its own; read that loop's results", read, read.Graph.Loop)
		}
	}
	ofItem := read.Body != nil && (key == "item" || key == "index")
	switch inBody := n == read && up > 0; {
	case n == read && key == "loop_count":
		ref.Slots = []expr.Slot{{Up: up, Node: read.Slot, Before: -1}}
	case inBody && (ofItem || key == "output"):
		ref.Source, ref.Slots = expr.LoopKey, []expr.Slot{{Up: up - 1}}
	case inBody:
		return nil, fmt.Errorf("the %s of the loop %s can be read only after its port done", key, read)
	case ofItem:
		return nil, fmt.Errorf("the %s of the loop %s can be read only in its body", key, read)
	case n == read && !b.ancestryOf(n).linked[read]:
		return nil, fmt.Errorf("outside a cycle, a node cannot read its own %s", key)
	case !b.ancestryOf(n).linked[read]:
		return nil, fmt.Errorf("no path leads from %s to %s, so reading its %s would be a race; add an edge", read, b.reader, key)
	default:
		ref.Slots = []expr.Slot{b.ancestryOf(n).slot(n, read, up)}
	}
	return ref, nil
}

// nearestError binds the key error to the nodes upstream that can handle a failure.
func (b *binder) nearestError() *expr.Ref {
	ref := &expr.Ref{Source: expr.NearestError}
	if !b.structured {
		return ref
	}
	for n, up := b.reader, 0; n != nil; n, up = n.Graph.Loop, up+1 {
		a := b.ancestryOf(n)
		for _, other := range a.nearest {
			if other.Spec.GetOnError() != "stop" {
				ref.Slots = append(ref.Slots, a.slot(n, other, up))
			}
		}
	}
	return ref
}
