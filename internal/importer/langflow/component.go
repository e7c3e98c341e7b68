package langflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// component is a node of the export, with the state of its translation.
type component struct {
	*project
	kind, title string
	node        draft.Any
	position    *draft.Position
	entry       *draft.Entry
	in, out     []*wire
	// overrides holds the fields that a group around it sets.
	overrides map[string]draft.Any

	// read holds the fields that the translation has looked at.
	read map[string]bool
	used bool
	// problem, unless empty, is why its place in the graph cannot be carried over.
	problem string

	builder         *builder
	region          *region
	building, built bool
	// after is what its next node waits for.
	after []*outlet
	// gives holds its outputs by name. The empty name stands for all others.
	gives map[string]operand
	// call is set while it is translated as a tool.
	call *toolCall
}

func (c *component) is(kinds ...string) bool { return slices.Contains(kinds, c.kind) }
func (c *component) isLoop() bool            { return c.is("LoopComponent", "Loop") }
func (c *component) isRouter() bool          { return c.is("ConditionalRouter") }
func (c *component) isOutput() bool          { return c.is("ChatOutput", "TextOutput") }
func (c *component) isInput() bool           { return c.is("ChatInput", "Webhook") }
func (c *component) isPrompt() bool          { return c.is("Prompt", "Prompt Template", "PromptComponent") }

// isStep reports whether it runs by itself, and is not just another's model or tool.
func (c *component) isStep() bool {
	return len(c.out) == 0 || slices.ContainsFunc(c.out, func(w *wire) bool { return !w.inline })
}

// feeds lists the wires that bring values to it, or to its models and tools.
func (c *component) feeds() (wires []*wire) {
	parts := []*component{c}
	for i := 0; i < len(parts); i++ {
		for _, w := range parts[i].in {
			if !w.inline && (i == 0 || !w.returns) {
				wires = append(wires, w)
			} else if w.inline && !slices.Contains(parts, w.from) {
				parts = append(parts, w.from)
			}
		}
	}
	return wires
}

func (c *component) field(name string) draft.Any {
	if field, is := c.overrides[name]; is {
		return field
	}
	return c.node.Get("template", name)
}

// named returns the first of some fields that it has. Fields have been renamed between versions.
func (c *component) named(names ...string) string {
	return names[max(0, slices.IndexFunc(names, func(name string) bool { return c.field(name).IsObject() || c.wired(name) }))]
}

func (c *component) wires(field string) []*wire {
	c.read[field] = true
	return slices.DeleteFunc(slices.Clone(c.in), func(w *wire) bool { return w.field != field })
}

func (c *component) wired(field string) bool {
	return slices.ContainsFunc(c.in, func(w *wire) bool { return w.field == field })
}

// typed is what was typed into a field.
func (c *component) typed(name string) draft.Any {
	if c.Overgrown() {
		return draft.Any{}
	}
	field := c.field(name)
	if variable := field.Get("value").String(); field.Get("load_from_db").Bool() && variable != "" {
		c.entry.Differs("Its field %s came from Langflow's variable %s, which an export does not hold. Fill it in.", name, variable)
		return draft.Any{}
	}
	c.MayCopy(len(value.Text(field.Get("value").Value)))
	return field.Get("value")
}

// setting is the first of some fields that has a value, for what must be known before a run.
func (c *component) setting(names ...string) draft.Any {
	for _, name := range names {
		for _, w := range c.wires(name) {
			if w.from.is("TextInput") && len(w.from.in) == 0 {
				return w.from.typed("input_value")
			}
			c.entry.Differs("Its field %s cannot change during a run, so the wire from %s has no effect.", name, w.from.title)
		}
		if v := c.typed(name); !v.Empty() {
			return v
		}
	}
	return draft.Any{}
}

// choice is the selected option, which newer versions keep as a list of objects.
func (c *component) choice(names ...string) string {
	v := c.setting(names...)
	return cmp.Or(v.String(), v.Get("0", "name").String())
}

// texts reads a field that holds one text or several.
func (c *component) texts(name string) (texts []string) {
	v := c.setting(name)
	for _, item := range append(v.List(), v) {
		if text := strings.TrimSpace(item.String()); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// pairs reads a field that holds an object, a list of objects, a table of keys and values, or JSON text.
func (c *component) pairs(name string) *value.Object {
	v, pairs := c.setting(name), draft.Fields()
	if text := v.String(); text != "" {
		v = parseJSON(text)
	}
	for _, row := range append(v.List(), v) {
		if key := row.Get("key"); v.IsList() && key.Value != nil && slices.Contains(row.Keys(), "value") {
			row = draft.Any{Value: draft.Fields().Set(key.String(), row.Get("value").Value)}
		}
		for _, key := range row.Keys() {
			if key != "" {
				pairs.Set(key, row.Get(key).Value)
			}
		}
	}
	return pairs
}

// ignores reports those of some fields that are set, since nothing stands for them.
func (c *component) ignores(names ...string) {
	set := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		v := c.field(name).Get("value")
		return v.Empty() || v.String() == "false" || v.String() == "0" || v.String() == "{}"
	})
	if len(set) > 0 {
		c.entry.Differs("These settings are not carried over: %s.", strings.Join(set, ", "))
	}
}

// positive is a field's number, or nil unless that is above 0.
func (c *component) positive(names ...string) any {
	if n := c.setting(names...).Int(0); n > 0 {
		return n
	}
	return nil
}
