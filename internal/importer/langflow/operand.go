package langflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// shape is the JSON that stands for one of Langflow's types.
type shape int

const (
	message shape = iota // A Message is text.
	record               // Data is an object.
	table                // A DataFrame, or a list of Data, is a list of objects.
)

// operand is what a field holds at run time.
type operand struct {
	// text is one reference, or for a message a literal.
	text  draft.Text
	shape shape
	// at is where it is ready. It is nil for what is ready from the start.
	at *outlet
	// files says that the run's files come with it.
	files bool
}

// expression spells it for a template.
func (o operand) expression() string {
	if literal, is := o.text.Constant(); is {
		return draft.Quote(literal)
	}
	return draft.Variable(o.text[0].Key...)
}

func (o operand) rows() string {
	if o.shape == table {
		return o.expression()
	}
	return "[" + o.object() + "]"
}

func (o operand) object() string {
	switch o.shape {
	case message:
		return `{"text": ` + o.expression() + "}"
	case table:
		return `{"results": ` + o.expression() + "}"
	}
	return o.expression()
}

// operands returns what the wires to a field carry, or else what was typed.
func (c *component) operands(field string) (all []operand) {
	for _, w := range c.wires(field) {
		switch {
		case w.back:
			all = append(all, operand{text: draft.Ref(w.again, "output")})
		case w.inline:
			c.entry.Differs("Its field %s is wired to an object of %s, which has no text.", field, w.from.title)
		default:
			all = append(all, w.from.output(w.output))
		}
	}
	if len(all) > 0 {
		return all
	}
	if c.call != nil && c.field(field).Get("tool_mode").Bool() {
		return []operand{{text: c.argument(field)}}
	}
	return []operand{{text: draft.Literal(value.Text(c.typed(field).Value))}}
}

// operand is the last of operands: a later wire to a field replaces an earlier one.
func (c *component) operand(field string) operand {
	all := c.operands(field)
	if len(all) > 1 {
		c.entry.Differs("Several wires lead to its field %s, and only the last counts.", field)
	}
	return all[len(all)-1]
}

func (c *component) output(name string) operand {
	if o, is := c.gives[name]; is {
		return o
	}
	return c.gives[""]
}

// text is a field as text. A record stands for its text if it has one, and a table for its rows, one on each line.
func (c *component) text(field string) draft.Text { return c.asText(c.operand(field)).text }

func (c *component) asText(o operand) operand {
	if o.shape == message || c.call != nil {
		return o
	}
	return c.template("text", eachRow(o, `{{ row["text"] if "text" in row else row | tojson }}`, "\n"))
}

// subject is the text that a component works on. If it has none, that is the run's input.
func (c *component) subject(field string) draft.Text {
	if c.call != nil && !c.wired(field) {
		return c.argument(field)
	}
	if text := c.text(field); len(text) > 0 {
		return text
	}
	c.entry.Differs("Its field %s is empty, so it takes the run's input.", field)
	return draft.Ref("input")
}

// eachRow is a template that renders body for each row, with a separator between them.
func eachRow(o operand, body, separator string) string {
	if o.shape != table {
		return "{% set row = " + o.object() + " %}" + body
	}
	return fmt.Sprintf("{%% for row in %s %%}%s{%% if not loop.last %%}{{ %s }}{%% endif %%}{%% endfor %%}", o.rows(), body, draft.Quote(separator))
}

// mapRows is a template for the JSON list of an expression for each row. The clause may filter them.
func mapRows(rows, clause, expression string) string {
	return fmt.Sprintf("[{%% for row in %s%s %%}\n  {{ (%s) | tojson }}{{ \"\" if loop.last else \",\" }}\n{%% endfor %%}]", rows, clause, expression)
}

// literal spells a value for a template.
func literal(v value.Value) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "none"
	case string:
		return draft.Quote(v)
	case []string:
		for _, item := range v {
			parts = append(parts, literal(item))
		}
	case []value.Value:
		for _, item := range v {
			parts = append(parts, literal(item))
		}
	case *value.Object:
		for key, item := range v.All() {
			parts = append(parts, literal(key)+": "+literal(item))
		}
		return "{" + strings.Join(parts, ", ") + " }"
	default:
		return value.Text(v)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// key is another key of the node that gave o, or a path into one.
func (o operand) key(s shape, path ...string) operand {
	return operand{text: draft.Ref(slices.Concat(o.text[0].Key[:1], path)...), shape: s, at: o.at}
}
