package flow

import (
	"slices"

	"github.com/headrace-dev/headrace/internal/fault"
)

// findCycles works out the cycles of every graph. It reports false if they are nested too deep.
func (c *compiler) findCycles() bool {
	var cycles []*Cycle
	// An outer head comes before an inner one, so each node ends up with its innermost cycle.
	for _, head := range c.sorted {
		back := slices.DeleteFunc(slices.Clone(head.into), func(e *Edge) bool { return !e.Back || e.returns() })
		if len(back) == 0 {
			continue
		}
		cycle := &Cycle{Slot: len(head.Graph.Cycles), Head: head, Parent: head.Cycle, Back: back}
		depth := 0
		for around := cycle; around != nil; around = around.Parent {
			depth++
		}
		if depth > c.nesting {
			c.report(head.path, "cycles lie deeper within one another than the limit of %d (--max-nesting)", c.nesting)
			return false
		}
		c.gather(cycle)
		head.Graph.Cycles, cycles = append(head.Graph.Cycles, cycle), append(cycles, cycle)
	}
	for _, e := range c.edges {
		if graphOf(e) != e.From.Graph {
			continue
		}
		for e.Within = e.From.Cycle; e.Within != nil && (e.returns() || !e.Within.Contains(e.To)); e.Within = e.Within.Parent {
			e.Within.Exits = append(e.Within.Exits, e)
		}
	}
	for _, cycle := range cycles {
		for _, n := range cycle.Nodes {
			if n.Cycle == cycle || n.Heads() && n.Cycle.Parent == cycle {
				cycle.Parts++
			}
		}
		c.checkCycle(cycle)
	}
	return true
}

// gather finds a cycle's nodes: those that lead back, and the dead ends that are reached only from it.
func (c *compiler) gather(cycle *Cycle) {
	head, graph := cycle.Head, cycle.Head.Graph
	inGraph := func(e *Edge) bool { return e.From.Graph == graph && e.To.Graph == graph }
	sources := []*Node{head}
	for _, e := range cycle.Back {
		sources = append(sources, e.From)
	}
	_, cycle.leadsBack = search(sources, upstream, func(e *Edge) bool { return inGraph(e) && e.To != head })

	var ends []*Node
	for _, n := range graph.Nodes {
		enclosing := func(e *Edge) bool { return e.Back && (e.returns() || e.To != head && dominates(e.To, head)) }
		if n.Kind == "output" || slices.ContainsFunc(n.Out, enclosing) {
			ends = append(ends, n)
		}
	}
	_, leadsOut := search(ends, upstream, inGraph)

	for _, n := range c.sorted[head.order-1:] {
		outside := func(e *Edge) bool { return e.From.Cycle != cycle }
		if cycle.leadsBack[n] || n.Graph == graph && !leadsOut[n] && !slices.ContainsFunc(n.In, outside) {
			n.Cycle, cycle.Nodes = cycle, append(cycle.Nodes, n)
		}
	}
}

// staysIn reports whether a port of n leads back to the cycle's head.
func (c *Cycle) staysIn(n *Node, port string) bool {
	return slices.ContainsFunc(n.Out, func(e *Edge) bool { return e.Port == port && c.leadsBack[e.To] })
}

func (c *compiler) checkCycle(cycle *Cycle) {
	hasWayOut := false
	for _, n := range cycle.Nodes {
		for _, port := range n.Ports {
			isPort := n.Body == nil || port != PortItem
			hasWayOut = hasWayOut || isPort && cycle.leadsBack[n] && !cycle.staysIn(n, port)
		}
		hasWayOut = hasWayOut || n.Kind == ""
	}
	if !hasWayOut {
		c.report(cycle.Back[0].path, "the cycle through %s has no way out; it needs a port that does not lead back", cycleNames(cycle.Back[0]))
	}
	for _, exit := range cycle.Exits {
		for _, other := range exit.From.Out {
			if other.Port == exit.Port && !slices.Contains(cycle.Exits, other) {
				c.report(exit.path, "the port %s of %s leads both into the cycle of %s (to %s) and out of it (to %s)",
					fault.Quote(exit.Port), exit.From, cycle.Head, other.To, exit.To)
				break
			}
		}
	}
}
