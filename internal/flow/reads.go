package flow

import (
	"fmt"
	"slices"

	"github.com/headrace-dev/headrace/internal/flow/expr"
)

// holds reports whether e leads from one node of g to another.
func (g *Graph) holds(e *Edge) bool { return graphOf(e) == g && e.From.Graph == g && !e.returns() }

func (n *Node) predecessors() ([]*Node, map[*Node]bool) {
	nearest, has := search([]*Node{n}, upstream, func(e *Edge) bool { return n.Graph.holds(e) && (!e.Back || !e.Within.Contains(n)) })
	delete(has, n)
	return nearest[1:], has
}

// Follows reports whether, within one pass of the cycles that they share, n waits for other.
func (n *Node) Follows(other *Node) bool {
	for around := other.Cycle; around != nil && !around.Contains(n); around = around.Parent {
		other = around.Head // What follows a cycle waits for its dead ends too.
	}
	return n.Graph == other.Graph && n.finished.Bit(other.order) == 1
}

// findAncestors works out, for each node, the nodes that are over before it runs.
func (c *compiler) findAncestors() {
	for _, n := range c.sorted {
		for _, e := range n.In {
			if !n.Graph.holds(e) {
				continue
			}
			n.finished.Or(&n.finished, &e.From.finished).SetBit(&n.finished, e.From.order, 1)
			for left := e.From.Cycle; left != e.Within; left = left.Parent {
				n.finished.Or(&n.finished, &left.members)
			}
		}
	}
}

// slot locates read's values for a reader that is n, or up loop bodies below it.
// It reports false if no path leads from read to n.
func (n *Node) slot(read *Node, up int) (expr.Slot, bool) {
	slot := expr.Slot{Up: up, Node: read.Slot, Before: -1}
	if n.finished.Bit(read.order) == 1 {
		return slot, true
	}
	for around := n.Cycle; around != nil; around = around.Parent {
		if around.leadsBack[read] {
			slot.Before = around.Slot
			return slot, true
		}
	}
	return slot, false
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
	slot, linked := n.slot(read, up)
	switch inBody := n == read && up > 0; {
	case n == read && key == "loop_count":
		ref.Slots = []expr.Slot{{Up: up, Node: read.Slot, Before: -1}}
	case inBody && (ofItem || key == "output"):
		ref.Source, ref.Slots = expr.LoopKey, []expr.Slot{{Up: up - 1}}
	case inBody:
		return nil, fmt.Errorf("the %s of the loop %s can be read only after its port done", key, read)
	case ofItem:
		return nil, fmt.Errorf("the %s of the loop %s can be read only in its body", key, read)
	case n == read && !linked:
		return nil, fmt.Errorf("a node can read its own %s only in a cycle that leads back to it", key)
	case !linked:
		return nil, fmt.Errorf("no path leads from %s to %s, so reading its %s would be a race; add an edge", read, b.reader, key)
	default:
		ref.Slots = []expr.Slot{slot}
	}
	return ref, nil
}

// nearestError binds the key error to the nodes upstream that can handle a failure: those of this pass first, then by distance.
func (b *binder) nearestError() *expr.Ref {
	if b.errorSlots == nil && b.structured && b.handlers && b.reader.order > 0 {
		b.errorSlots = []expr.Slot{}
		for n, up := b.reader, 0; n != nil; n, up = n.Graph.Loop, up+1 {
			nearest, finished := n.predecessors()
			if n.Cycle != nil {
				all, _ := search([]*Node{n}, upstream, n.Graph.holds)
				nearest = append(nearest, slices.DeleteFunc(all, func(other *Node) bool { return finished[other] })...)
			}
			for _, other := range nearest {
				if slot, linked := n.slot(other, up); linked && other.Spec.GetOnError() != "stop" {
					b.errorSlots = append(b.errorSlots, slot)
				}
			}
		}
	}
	return &expr.Ref{Source: expr.NearestError, Slots: b.errorSlots}
}
