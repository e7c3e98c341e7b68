package dify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

const handleFail = "fail-branch"

// node is a node of the export.
type node struct {
	id, kind, name string
	data           draft.Any
	position       *draft.Position
	entry          *draft.Entry
	// parent is the iteration or loop whose body it is in.
	parent  *node
	body    []*node
	in, out []*edge
	// live says that it runs, and that its translation has begun.
	live      bool
	ancestors map[*node]bool

	// steps holds what it became. Edges lead to first and leave from last, and main does the work.
	steps       []*draft.Node
	main        *draft.Node
	first, last string
	// ports holds the port for each handle, if it branches.
	ports map[string]string
	// outputs holds what other nodes can read. With open, they can read any name, which extends that key.
	outputs map[string]output
	open    []string
	// passes is the output that last passes on, if any.
	passes string
	// said and exit are the session variables that hold the answers given in its body, and that end its loop.
	said, exit string
	// derived holds the nodes of its chain that work out others' outputs, by their templates.
	derived map[string]string
}

type edge struct {
	from, to *node
	handle   string
}

func (n *node) failsOver() bool { return n.data.Get("error_strategy").String() == handleFail }

func (c *converter) readGraph() error {
	parents, markers := map[*node]string{}, map[string]bool{}
	for _, written := range c.workflow.Get("graph", "nodes").List() {
		data := written.Get("data")
		id, kind := written.Get("id").String(), data.Get("type").String()
		switch {
		case kind == "" && (written.Get("type").String() == "custom-note" || !data.Get("text").Empty()):
			c.keepNote(data.Get("text").String())
			continue
		case kind == "iteration-start" || kind == "loop-start":
			markers[id] = true
			continue
		case c.byID[id] != nil:
			return fmt.Errorf("two nodes of the Dify workflow have the id %s", fault.Quote(id))
		}
		title := cmp.Or(data.Get("title").String(), kind)
		n := &node{id: id, kind: kind, data: data, name: c.NodeName(title), entry: c.Entry(id, title, kind), outputs: map[string]output{}}
		n.position = cmp.Or(written.Get("positionAbsolute").Position(), written.Get("position").Position())
		c.nodes, c.byID[id] = append(c.nodes, n), n
		parents[n] = cmp.Or(written.Get("parentId").String(), data.Get("iteration_id").String(), data.Get("loop_id").String())
		if kind == typeStart && (c.start == nil || c.start.kind != typeStart) || c.start == nil && strings.HasPrefix(kind, "trigger-") {
			c.start = n
		}
		c.branches = c.branches || kind == typeIfElse || kind == typeClassifier || kind == typeLoop || !data.Get("error_strategy").Empty()
	}
	for _, n := range c.nodes {
		if parent := c.byID[parents[n]]; parent != nil && parents[n] != "" && n != c.start && (parent.kind == typeIteration || parent.kind == typeLoop) {
			n.parent = parent
		}
	}
	for _, written := range c.workflow.Get("graph", "edges").List() {
		source, to := written.Get("source").String(), c.byID[written.Get("target").String()]
		e := &edge{from: c.byID[source], to: to, handle: cmp.Or(written.Get("sourceHandle").String(), "source")}
		switch {
		case markers[source] && to != nil && to.parent != nil:
			to.parent.body = append(to.parent.body, to)
		case e.from == nil || to == nil || e.from.parent != to.parent || to == c.start:
			c.Note("The edge from %s to %s joins no two nodes of one graph, and is left out.", fault.Quote(source), fault.Quote(written.Get("target").String()))
		case !e.from.has(e.handle):
			e.from.entry.Note("The edge to %s leaves by a branch that is never taken, and is left out.", fault.Quote(to.name))
		default:
			e.from.out, to.in = append(e.from.out, e), append(to.in, e)
		}
	}
	for _, n := range c.nodes {
		if first := c.byID[n.data.Get("start_node_id").String()]; first != nil && first.parent == n {
			n.body = append(n.body, first)
		}
	}
	return nil
}

// has reports whether n can take the edges of a handle.
func (n *node) has(handle string) bool {
	holds := func(list []draft.Any, field string) bool {
		return slices.ContainsFunc(list, func(item draft.Any) bool { return item.Get(field).String() == handle })
	}
	switch {
	case handle == handleFail:
		return n.failsOver()
	case n.kind == typeIfElse:
		return handle == "false" || holds(casesOf(n), "case_id")
	case n.kind == typeClassifier:
		return holds(n.data.Get("classes").List(), "id")
	}
	return n.kind != typeEnd
}

// keepNote keeps a sticky note, whose text is an editor's tree as JSON.
func (c *converter) keepNote(text string) {
	if tree, err := value.Parse([]byte(text)); err == nil {
		var read func(part draft.Any) string
		read = func(part draft.Any) string {
			all := part.Get("text").String()
			for _, child := range part.Get("children").List() {
				all += read(child)
			}
			if kind := part.Get("type").String(); kind == "paragraph" || kind == "listitem" || kind == "linebreak" {
				all += "\n"
			}
			return all
		}
		text = read(draft.Any{Value: tree}.Get("root"))
	}
	if strings.TrimSpace(text) != "" {
		c.Comments = append(c.Comments, text)
	}
}

// sorted returns what can be reached from entries, each node after all that lead to it.
func (c *converter) sorted(entries []*node) ([]*node, error) {
	var order []*node
	var circle *node
	done := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if finished, seen := done[n]; seen {
			if !finished {
				circle = n
			}
			return
		}
		done[n] = false
		for _, e := range slices.Backward(n.out) {
			visit(e.to)
		}
		order, done[n] = append(order, n), true
	}
	for _, n := range slices.Backward(entries) {
		visit(n)
	}
	if circle != nil {
		return nil, fmt.Errorf("the edges of the Dify workflow lead in a circle through %s, which Dify does not allow", fault.Quote(circle.name))
	}
	slices.Reverse(order)
	return order, nil
}

// sees reports whether other has run or been skipped when n runs, or holds n in its body.
func (n *node) sees(other *node) bool {
	for ; n.parent != other.parent; n = n.parent {
		if n.parent == nil || n.parent == other {
			return n.parent == other
		}
	}
	if n.ancestors == nil {
		n.ancestors = n.reach(func(at *node) []*edge { return at.in })
	}
	return n.ancestors[other]
}

// reach returns the nodes that the chosen edges join to n, at any distance.
func (n *node) reach(edges func(*node) []*edge) map[*node]bool {
	found := map[*node]bool{n: true}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		for _, e := range edges(queue[0]) {
			for _, end := range []*node{e.from, e.to} {
				if !found[end] {
					found[end], queue = true, append(queue, end)
				}
			}
		}
	}
	delete(found, n)
	return found
}
