package flow

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// connect makes the edges, or the chain that stands in for them.
func (c *compiler) connect() {
	nodes := c.flow.Nodes
	c.miswired, c.meant = c.doc.unread("edges"), map[*Node]bool{}
	if c.miswired {
		c.anyMeant = true
	} else if len(c.spec.GetEdges()) == 0 {
		for i := 1; i < len(nodes); i++ {
			c.addEdge(&Edge{From: nodes[i-1], To: nodes[i], path: nodes[i-1].path})
		}
	}
	type ends struct {
		from, to *Node
		port     string
	}
	seen := map[ends]*Edge{}
	for i, spec := range c.spec.GetEdges() {
		path := join("edges", i)
		e := &Edge{From: c.end(path, "from", spec.GetFrom()), To: c.end(path, "to", spec.GetTo()), Port: norm.NFC.String(spec.GetPort()), path: path}
		if e.From == nil {
			c.meant[e.To] = true
			continue
		}
		c.addEdge(e)
		if first := seen[ends{e.From, e.To, e.Port}]; first != nil && e.To != nil {
			c.report(path, "the edge from %s to %s is already on line %d", e.From, e.To, c.doc.place(first.path).Line)
		}
		seen[ends{e.From, e.To, e.Port}] = e
	}
	for _, n := range nodes {
		if n.Kind != "" && n.Spec.GetOnError() == "branch" && !n.Leads(PortError) && !c.miswired {
			c.report(join(n.path, "on_error"), `on_error: branch needs an edge from the port "error"`)
		}
	}
}

// String is the node's name in quotes.
func (n *Node) String() string { return fault.Quote(n.Name) }

func (c *compiler) end(path, field, name string) *Node {
	n := c.byName[norm.NFC.String(name)]
	if n != nil {
		return n
	}
	c.miswired, c.anyMeant = true, c.anyMeant || c.nameless || name == "" && field == "to"
	if !c.nameless {
		var near []string
		if c.mayHint() {
			near = c.names()
		}
		c.meant[c.byName[suggest.Closest(name, near)]] = true
		c.report(join(path, field), "edge: no node %s%s", fault.Quote(name), suggest.Hint(name, near))
	}
	return nil
}

func (c *compiler) names() []string {
	return slices.Sorted(maps.Keys(c.byName))
}

func (c *compiler) addEdge(e *Edge) {
	if !c.choosePort(e) {
		c.miswired = true
	}
	switch {
	case e.To == nil:
	case e.To.Kind == "start":
		c.report(join(e.path, "to"), "no edge may lead to the start %s, as the one from %s does", e.To, e.From)
	default:
		c.edges = append(c.edges, e)
		e.From.from, e.To.into = append(e.From.from, e), append(e.To.into, e)
	}
}

// choosePort reports whether the edge leaves by a port that its node is known to have.
func (c *compiler) choosePort(e *Edge) bool {
	n, path := e.From, join(e.path, "port")
	if truth := strings.ToLower(e.Port); (truth == "true" || truth == "false") && !slices.Contains(n.Ports, e.Port) {
		e.Port = truth
	}
	switch {
	case n.anyPort || c.doc.unread(path):
	case n.Kind == "output" && (e.Port != PortError || n.Spec.GetOnError() != "branch"):
		if e.path == n.path {
			c.report(e.path, "an output ends its branch, but without edges the nodes form a chain and %s follows it; list the edges", e.To)
		} else {
			c.report(e.path, "an output ends its branch, so no edge may leave %s", n)
		}
	case e.Port == "" && (n.Kind == "router" || n.Kind == "loop"):
		c.report(path, "an edge from the %s %s must name its port: %s", n.Kind, n, strings.Join(n.Ports, ", "))
	case e.Port == "":
		e.Port = n.Ports[0]
		return true
	case e.Port == PortError && !slices.Contains(n.Ports, PortError):
		c.report(path, `%s has the port "error" only under on_error: branch`, n)
	case n.Kind == kindUnsupported && !slices.Contains(n.Ports, e.Port):
		n.Ports = append(n.Ports, e.Port)
		return true
	case !slices.Contains(n.Ports, e.Port):
		c.report(path, "%s has no port %s%s", n, fault.Quote(e.Port), suggest.HintOrList(e.Port, n.Ports))
	default:
		return true
	}
	return false
}
