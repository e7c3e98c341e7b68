package dify

import (
	"slices"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// quick lists the types of node that no caller notices the wait for.
var quick = []string{typeAnswer, typeIfElse, "assigner", "template-transform", "variable-aggregator", "variable-assigner"}

func (c *converter) answer(n *node) {
	source := n.data.Get("answer").String()
	if only := whole(source); n.parent == nil && len(n.in) == 1 && c.arrives(n, only) && zero(c.kindOf(only).kind) == "" {
		c.work(n, "transform", nil) // A model's text streams through this.
	} else if kind := c.kindOf(only); len(only) > 1 && !kind.isList() && kind.kind != kindFile {
		c.work(n, "transform", draft.Fields().Set("value", c.onlyText(n, source)))
	} else {
		c.work(n, "transform", draft.Fields().Set("value", c.answerText(n, source).Field()))
	}
	n.outputs["answer"] = output{key: []string{n.name, "output"}}
	early := n.parent != nil
	for later := range n.reach(func(at *node) []*edge { return at.out }) {
		early = early || !slices.Contains(quick, later.kind)
	}
	if early {
		c.helper(n, "sent", "reply", nil)
		n.entry.Differs("More work follows it, so it is sent at once as a reply event. The run's output has it again, with the other answers.")
	}
	if n.parent == nil {
		c.answers = append(c.answers, n.name)
		return
	}
	c.helper(n, "kept", "set", draft.Fields("mode", "append", "values", draft.Fields(n.outermost().said, draft.Ref(n.name, "output"))))
}

// answerText shows a list as Dify's answers do, with an item on each line.
func (c *converter) answerText(n *node, source string) draft.Text {
	return c.expressible(n, substitute(source, func(s selector) (draft.Text, bool) {
		switch out := c.kindOf(s); {
		case len(s) < 2:
			return nil, false
		case out.kind == kindFile || out.kind == "array[file]":
			n.entry.Differs("Files are shown as JSON, not as links or images.")
		case out.isList():
			n.entry.Differs(`A list is shown with an item on each line. Some versions of Dify put "- " before each.`)
			return c.render(n, s[1], "{% for item in "+c.expression(n, s)+` or [] %}{{ item if item is string else item | tojson }}{{ "\n" if not loop.last }}{% endfor %}`), true
		}
		return c.read(n, s), true
	}))
}

func (n *node) outermost() *node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

// gatherAnswers runs translate, which adds a container's chain, and then adds the answers given in its body to the reply.
func (c *converter) gatherAnswers(n *node, translate func() (*node, error)) error {
	within := func(other *node) bool {
		for range c.nodes { // Parents may lead in a circle.
			if other = other.parent; other == nil || other == n {
				break
			}
		}
		return other == n
	}
	if n.parent == nil && slices.ContainsFunc(c.nodes, func(other *node) bool { return other.kind == typeAnswer && within(other) }) {
		n.said = c.sessionVariable(draft.Identifier(n.name, "loop") + "_answers")[1]
		c.helper(n, "no answers", "set", draft.Fields("values", draft.Fields().Set(n.said, zero(kindArray))))
	}
	tail, err := translate()
	if err == nil && n.said != "" {
		name := c.add(tail, c.NodeName(n.name+" answers"), "transform", draft.Fields("template", "{{ "+draft.Variable("session", n.said)+" | join }}")).Name
		c.connect(n, "source", name)
		c.answers = append(c.answers, name)
	}
	return err
}

func (c *converter) end(n *node) {
	values := draft.Fields()
	for _, item := range n.data.Get("outputs").List() {
		values.Set(item.Get("variable").String(), structured(c.read(n, selectorOf(item.Get("value_selector")))))
	}
	c.helper(n, "values", "transform", draft.Fields().Set("value", values))
	if n.parent != nil {
		c.unsupported(n, "An end node cannot stand in an iteration or a loop.")
		return
	}
	c.work(n, "output", nil)
}

// endReply joins the answers into the run's output, and remembers the turn if some model reads the conversation.
func (c *converter) endReply() {
	ends := slices.DeleteFunc(slices.Clone(c.placed), func(n *node) bool { return n.main == nil || n.main.Kind != "output" })
	if len(ends) > 1 {
		c.Note("It has several end nodes. A run's outputs has each that was reached, by name, and its output is the first of those.")
	}
	if len(ends) > 0 && len(c.answers) == 0 {
		return
	}
	reply := &node{name: "Reply"}
	c.placed = append(c.placed, reply)
	switch len(c.answers) {
	case 0:
		c.Note("No answer or end node can be reached, so the flow's output is empty.")
		reply.last = c.start.last
		c.extend(reply, c.NodeName("Nothing"), "transform", draft.Fields().Set("value", ""))
	case 1:
		reply.last = c.answers[0]
	default:
		joined := c.extend(reply, c.NodeName("All answers"), "merge", draft.Fields().Set("separator", ""))
		for _, name := range c.answers {
			c.Connect(name, "", joined.Name)
		}
	}
	whole := reply.last
	c.extend(reply, c.NodeName("Done"), "output", nil)
	if c.remembers {
		reply.last = whole
		turn := list(
			draft.Fields("role", "user", "text", draft.Ref(c.system["query"].key...)),
			draft.Fields("role", "assistant", "text", draft.Ref(whole, "output")))
		c.extend(reply, c.NodeName("Remember"), "memory", draft.Fields("operation", "append", "messages", turn))
	}
}
