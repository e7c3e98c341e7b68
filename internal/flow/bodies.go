package flow

const bodyRule = "a body has no edge to or from the outside, and what follows a loop hangs on its port done"

// findBodies gives each loop its body, and each node and edge its place in a graph. It reports false if a body is not closed.
func (c *compiler) findBodies() bool {
	for _, n := range c.sorted {
		for _, e := range n.into {
			if e.Back {
				continue
			}
			// The deepest graph wins, so that the edge which is reported is the one from outside.
			if graph := graphOf(e); graph.depth() > n.Graph.depth() {
				n.Graph = graph
			}
		}
		if n.Kind == "loop" {
			if n.Body = (&Graph{Loop: n}); n.Body.depth() > c.nesting {
				c.report(n.path, "loops lie deeper within one another than the limit of %d (--max-nesting)", c.nesting)
				return false
			}
			if !n.Leads(PortItem) {
				c.report(n.path, `a loop needs an edge from its port "item"`)
			}
		}
	}
	closed := true
	for _, e := range c.edges {
		switch graph := graphOf(e); {
		case e.Back && graph == e.To.Body:
			graph.Returns = append(graph.Returns, e)
		case graph == e.To.Graph:
		case e.Back && graph.Loop != nil:
			c.report(e.path, "the edge from %s to %s leaves the body of the loop %s; %s", e.From, e.To, graph.Loop, bodyRule)
			closed = false
		default:
			c.report(e.path, "%s is in the body of the loop %s, as its port item leads there, but %s reaches it from outside; %s", e.To, e.To.Graph.Loop, e.From, bodyRule)
			closed = false
		}
	}
	if closed {
		c.placeInGraphs()
	}
	return closed
}

// graphOf returns the graph that an edge starts in.
func graphOf(e *Edge) *Graph {
	if e.From.Body != nil && e.Port == PortItem {
		return e.From.Body
	}
	return e.From.Graph
}

// returns reports whether e brings an item's result back to its loop.
func (e *Edge) returns() bool { return e.Back && graphOf(e) == e.To.Body }

func (g *Graph) depth() int {
	depth := 0
	for ; g.Loop != nil; g = g.Loop.Graph {
		depth++
	}
	return depth
}

func (c *compiler) placeInGraphs() {
	for _, n := range c.flow.Nodes {
		if n.order == 0 {
			continue
		}
		graph := n.Graph
		n.Slot, graph.Nodes = len(graph.Nodes), append(graph.Nodes, n)
		switch {
		case n.Kind != "output" || n.Spec.GetOutput().GetAction() == "error" || c.doc.unread(n.kindPath("action")):
		case graph.Loop != nil:
			c.report(n.path, "an output may be in the body of the loop %s only with action: error; lead back to the loop, and hang the output on its port done", graph.Loop)
		default:
			graph.Outputs = append(graph.Outputs, n)
		}
	}
	for _, e := range c.edges {
		graph := graphOf(e)
		e.Slot = graph.Edges
		graph.Edges++
		if graph == e.From.Graph {
			e.From.Out = append(e.From.Out, e)
		} else {
			graph.Entries = append(graph.Entries, e)
		}
		if !e.Back {
			e.To.In = append(e.To.In, e)
		}
	}
}
