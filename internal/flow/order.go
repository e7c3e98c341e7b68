package flow

import (
	"slices"
	"strings"
)

// sort orders the nodes and marks the back edges. It reports false if the graph has no sound order.
func (c *compiler) sort() bool {
	start := c.flow.Graph.Start
	if start == nil {
		return false
	}
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		seen[n] = true
		for _, e := range slices.Backward(n.from) {
			if !seen[e.To] {
				visit(e.To)
			}
		}
		c.sorted = append(c.sorted, n)
	}
	visit(start)
	slices.Reverse(c.sorted)
	for i, n := range c.sorted {
		n.order = i + 1
	}
	if c.reportUnreached(); c.miswired {
		return false
	}
	// What cannot be reached has been reported, and takes no part in the rest.
	unreached := func(e *Edge) bool { return e.From.order == 0 }
	c.edges = slices.DeleteFunc(c.edges, unreached)
	for _, n := range c.sorted {
		n.into = slices.DeleteFunc(n.into, unreached)
	}
	c.findDominators()
	sound := true
	for _, e := range c.edges {
		if e.Back = e.To.order <= e.From.order; e.Back && !dominates(e.To, e.From) && !c.full() {
			c.report(e.path, "the cycle through %s can be entered at more than one node; an edge back must lead to a node that lies on every path from the start to %s, and %s does not",
				cycleNames(e), e.From, e.To)
			sound = false
		}
	}
	return sound
}

// reportUnreached reports the first node of each part that the start does not reach, since one edge mends the whole part.
func (c *compiler) reportUnreached() {
	covered := map[*Node]bool{}
	// Nodes that no edge leads to come first. Any that are left lie on or after a cycle.
	for _, sources := range []bool{true, false} {
		for _, n := range c.flow.Nodes {
			if n.order > 0 || covered[n] || sources && len(n.into) > 0 {
				continue
			}
			if excused := c.meant[n] || c.anyMeant; !excused && n.Kind != "start" && c.byName[n.Name] == n {
				c.report(n.path, "no path leads to it from %s", c.flow.Graph.Start)
			}
			search([]*Node{n}, downstream, func(e *Edge) bool {
				fresh := e.To.order == 0 && !covered[e.To]
				covered[e.To] = true
				return fresh
			})
		}
	}
}

// findDominators is the iteration of Cooper, Harvey and Kennedy.
func (c *compiler) findDominators() {
	start := c.sorted[0]
	start.dominator = start
	for changed := true; changed; {
		changed = false
		for _, n := range c.sorted[1:] {
			var common *Node
			for _, e := range n.into {
				if other := e.From; other.dominator != nil {
					if common == nil {
						common = other
					}
					for common != other {
						if common.order > other.order {
							common = common.dominator
						} else {
							other = other.dominator
						}
					}
				}
			}
			changed = changed || common != n.dominator
			n.dominator = common
		}
	}
}

// dominates reports whether every path from the start to n passes head.
func dominates(head, n *Node) bool {
	for n.order > head.order {
		n = n.dominator
	}
	return n == head
}

// cycleNames names the nodes on a shortest way round by the edge back.
func cycleNames(back *Edge) string {
	next := map[*Node]*Node{back.From: nil}
	search([]*Node{back.From}, upstream, func(e *Edge) bool {
		if _, known := next[e.From]; !known {
			next[e.From] = e.To
		}
		return true
	})
	var names []string
	for n := back.To; n != nil && len(names) < 10; n = next[n] {
		names = append(names, n.String())
	}
	return strings.Join(names, ", ")
}

type direction bool

const (
	upstream   direction = true
	downstream direction = false
)

// search returns the given nodes and those that can be reached from them by edges that pass, nearest first.
func search(from []*Node, way direction, pass func(*Edge) bool) (found []*Node, has map[*Node]bool) {
	has = map[*Node]bool{}
	add := func(n *Node) {
		if !has[n] {
			has[n], found = true, append(found, n)
		}
	}
	for _, n := range from {
		add(n)
	}
	for i := 0; i < len(found); i++ {
		edges := found[i].from
		if way == upstream {
			edges = found[i].into
		}
		for _, e := range edges {
			switch {
			case !pass(e):
			case way == upstream:
				add(e.From)
			default:
				add(e.To)
			}
		}
	}
	return found, has
}
