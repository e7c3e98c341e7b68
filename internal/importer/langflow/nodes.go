package langflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// add adds a node after the component's last, and makes its output the component's. The first is named after the component.
func (c *component) add(kind string, fields *value.Object) operand { return c.addAs("", kind, fields) }

// addAs is add with a word after the name, for a node that only helps.
func (c *component) addAs(word, kind string, fields *value.Object) operand {
	if c.call != nil {
		c.call.nodes = append(c.call.nodes, &draft.Node{Kind: kind, Fields: fields})
		return operand{text: draft.Ref("input")}
	}
	c.join()
	at := c.place(c.builder.flow.NodeName(c.title+" "+word), kind, fields)
	if word == "" {
		c.last().Position = c.position
	}
	c.gives[""] = operand{text: draft.Ref(at.node, "output"), at: at}
	return c.gives[""]
}

func (c *component) last() *draft.Node { return c.builder.flow.Nodes[len(c.builder.flow.Nodes)-1] }

func (c *component) place(name, kind string, fields *value.Object) *outlet {
	c.builder.flow.Add(c.entry, name, kind, fields)
	at := &outlet{node: name, region: c.region, above: map[string]bool{}, branches: map[branch]bool{}}
	for _, from := range c.after {
		c.builder.flow.Connect(from.node, from.port, name)
		maps.Copy(at.above, from.above)
		maps.Copy(at.branches, from.branches)
		at.above[from.node] = true
	}
	c.after = []*outlet{at}
	return at
}

// join reduces what the next node waits for to the edges that it needs. A node here runs if any of its edges was taken,
// and one of Langflow's only if all were, so edges that can be skipped apart go through a condition.
func (c *component) join() {
	all := []*outlet{c.region.entrance(c.builder)}
	for _, at := range c.after {
		if !c.region.hides(at) && !slices.Contains(all, at) {
			all = append(all, at)
		}
	}
	c.after = slices.DeleteFunc(slices.Clone(all), func(at *outlet) bool {
		return len(all) > 1 && at == all[0] && c.region != nil || slices.ContainsFunc(all, func(other *outlet) bool { return other.above[at.node] })
	})
	if !slices.ContainsFunc(c.after, func(at *outlet) bool { return !maps.Equal(at.branches, c.after[0].branches) }) {
		return
	}
	var clauses []value.Value
	for _, at := range c.after {
		if len(at.branches) > 0 {
			clauses = append(clauses, draft.Fields("key", at.node+".loop_count", "operator", "is_not_empty"))
		}
	}
	gate := c.place(c.builder.flow.NodeName(c.title+" ready"), "condition", draft.Fields("all", clauses))
	gate.port, c.last().Comment = "true", "Goes on only if every branch that feeds the next node was taken."
	for b := range gate.branches {
		if gate.branches[branch{b.router, !b.taken}] {
			c.entry.Note("Both branches of one If-Else feed it, so it never runs, as in Langflow 1.8.")
		}
	}
	if c.region != nil && c.region.loop == nil {
		c.entry.Differs("In its cycle, a branch that fed it in an earlier pass still counts as taken.")
	}
}

// give makes o the named outputs, or with no name all that have no other.
func (c *component) give(o operand, outputs ...string) {
	if len(outputs) == 0 {
		outputs = []string{""}
	}
	for _, name := range outputs {
		c.gives[name] = o
	}
}

// uses reports whether one of the named outputs has a wire.
func (c *component) uses(outputs ...string) bool {
	return slices.ContainsFunc(c.out, func(w *wire) bool { return slices.Contains(outputs, w.output) })
}

// value adds a transform whose strings are text fields.
func (c *component) value(word string, s shape, v any) operand {
	fields := draft.Fields("value", v)
	if fields.Len() == 0 {
		fields.Set("value", map[shape]any{message: "", record: draft.Fields(), table: []value.Value{}}[s])
	}
	if text, is := v.(draft.Text); is && text.NeedsTemplate() {
		fields = draft.Fields("template", text.Template())
	}
	return c.shaped(s, c.addAs(word, "transform", fields))
}

func (c *component) template(word, template string) operand {
	if template == "" {
		return c.value(word, message, "")
	}
	return c.addAs(word, "transform", draft.Fields("template", template))
}

// json adds a transform whose template writes JSON.
func (c *component) json(word string, s shape, template string) operand {
	if !strings.HasPrefix(template, "[{%") && !strings.HasPrefix(template, "{%") {
		template = "{{ (" + template + ") | tojson }}"
	}
	return c.shaped(s, c.addAs(word, "transform", draft.Fields("template", template, "parse_json", true)))
}

func (c *component) shaped(s shape, o operand) operand {
	o.shape = s
	c.give(o)
	return o
}

func (c *component) unsupported(format string, args ...any) {
	fields := c.entry.Unsupported(format, args...)
	if c.call != nil {
		c.call.nodes = nil
	}
	c.add(draft.KindUnsupported, fields)
}
