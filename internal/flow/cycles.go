package flow

import (
	"cmp"
	"math"
	"slices"

	"github.com/headrace-dev/headrace/internal/fault"
)

// findCycles works out the cycles of every graph. It reports false if they are nested too deep.
func (c *compiler) findCycles() bool {
	var cycles []*Cycle
	escapes := c.findEscapes()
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
		gather(cycle, escapes)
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

// findEscapes returns, by each node's order, the order of the earliest head that the paths from it lead back to.
// That is 0 if one reaches an output or comes back to a loop. A node leads out of the cycles whose heads are later than that.
func (c *compiler) findEscapes() []int {
	escapes := make([]int, len(c.sorted)+1)
	for _, n := range slices.Backward(c.sorted) {
		earliest := math.MaxInt
		if n.Kind == "output" {
			earliest = 0
		}
		for _, e := range n.Out {
			switch {
			case e.returns():
				earliest = 0
			case e.Back:
				earliest = min(earliest, e.To.order)
			default:
				earliest = min(earliest, escapes[e.To.order])
			}
		}
		escapes[n.order] = earliest
	}
	return escapes
}

// gather finds a cycle's nodes: those that lead back, and the dead ends that are reached only from it.
func gather(cycle *Cycle, escapes []int) {
	head := cycle.Head
	sources := []*Node{head}
	for _, e := range cycle.Back {
		sources = append(sources, e.From)
	}
	cycle.Nodes, cycle.leadsBack = search(sources, upstream, func(e *Edge) bool { return head.Graph.holds(e) && e.To != head })
	for _, n := range cycle.Nodes {
		cycle.members.SetBit(&cycle.members, n.order, 1)
	}
	arrived := map[*Node]int{}
	for i := 0; i < len(cycle.Nodes); i++ {
		cycle.Nodes[i].Cycle = cycle
		for _, e := range cycle.Nodes[i].Out {
			if e.Back || cycle.leadsBack[e.To] || escapes[e.To.order] < head.order {
				continue
			}
			if arrived[e.To]++; arrived[e.To] == len(e.To.In) {
				cycle.Nodes = append(cycle.Nodes, e.To)
			}
		}
	}
	slices.SortFunc(cycle.Nodes, func(a, b *Node) int { return cmp.Compare(a.order, b.order) })
}

// staysIn reports whether a port of n leads back to the cycle's head.
func (c *Cycle) staysIn(n *Node, port string) bool {
	return slices.ContainsFunc(n.Out, func(e *Edge) bool { return e.Port == port && c.leadsBack[e.To] })
}

func (c *compiler) checkCycle(cycle *Cycle) {
	type port struct {
		node *Node
		name string
	}
	inside, staying := map[port]*Edge{}, map[port]bool{}
	hasWayOut := false
	for _, n := range cycle.Nodes {
		for _, e := range slices.Backward(n.Out) {
			if !e.returns() && cycle.Contains(e.To) {
				inside[port{n, e.Port}] = e
				staying[port{n, e.Port}] = staying[port{n, e.Port}] || cycle.leadsBack[e.To]
			}
		}
		for _, name := range n.Ports {
			isPort := n.Body == nil || name != PortItem
			hasWayOut = hasWayOut || isPort && cycle.leadsBack[n] && !staying[port{n, name}]
		}
	}
	if !hasWayOut {
		c.report(cycle.Back[0].path, "the cycle through %s has no way out; it needs a port that does not lead back", cycleNames(cycle.Back[0]))
	}
	for _, exit := range cycle.Exits {
		if other := inside[port{exit.From, exit.Port}]; other != nil {
			c.report(exit.path, "the port %s of %s leads both into the cycle of %s (to %s) and out of it (to %s)",
				fault.Quote(exit.Port), exit.From, cycle.Head, other.To, exit.To)
		}
	}
}
