package dify

import (
	"cmp"
	"strconv"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// add adds a node that stands for n, without an edge.
func (c *converter) add(n *node, name, kind string, fields *value.Object) *draft.Node {
	step := c.Add(n.entry, name, kind, fields)
	n.steps = append(n.steps, step)
	return step
}

func (c *converter) extend(n *node, name, kind string, fields *value.Object) *draft.Node {
	if n.last != "" {
		c.Connect(n.last, "", name)
	}
	n.first, n.last = cmp.Or(n.first, name), name
	return c.add(n, name, kind, fields)
}

// work adds the node that does n's work, under n's name, to the end of its chain.
func (c *converter) work(n *node, kind string, fields *value.Object) {
	n.main = c.extend(n, n.name, kind, fields)
	n.main.Position, n.main.Comment = n.position, n.data.Get("desc").String()
}

// helper adds a node to the end of n's chain, and returns its name.
func (c *converter) helper(n *node, purpose, kind string, fields *value.Object) string {
	return c.extend(n, c.NodeName(n.name+" "+purpose), kind, fields).Name
}

// compute adds a helper that passes on the JSON which a template writes.
func (c *converter) compute(n *node, purpose, template string) draft.Text {
	return draft.Ref(c.helper(n, purpose, "transform", computed(template)), "output")
}

// render adds a helper that passes on a template's text.
func (c *converter) render(n *node, purpose, template string) draft.Text {
	return draft.Ref(c.helper(n, purpose, "transform", draft.Fields().Set("template", template)), "output")
}

func computed(template string) *value.Object {
	return draft.Fields("template", template, "parse_json", true)
}

// asJSON is the template that writes an expression's value.
func asJSON(expression string) string { return "{{ (" + expression + ") | tojson }}" }

func (c *converter) unsupported(n *node, format string, args ...any) {
	c.work(n, draft.KindUnsupported, n.entry.Unsupported(format, args...))
	n.outputs, n.open, n.passes, n.ports = map[string]output{}, []string{n.name, "output"}, "", map[string]string{}
	for _, e := range n.out {
		if e.handle != "source" && e.handle != handleFail {
			n.ports[e.handle] = draft.Identifier(e.handle, "branch")
		}
	}
}

// connect adds the edge that stands for one which leaves by a handle.
func (c *converter) connect(from *node, handle, to string) {
	if handle == handleFail && from.main != nil && from.main.Settings.Len() > 0 {
		c.Connect(from.main.Name, "error", to)
	} else {
		c.Connect(from.last, from.ports[handle], to)
	}
}

// errorSettings carries over retries, a fail branch and default values.
func (c *converter) errorSettings(n *node) {
	if n.main == nil || n == c.start {
		return
	}
	settings, retry := n.main.Settings, n.data.Get("retry_config")
	if count := retry.Get("max_retries").Int(0); retry.Get("retry_enabled").Bool() && count > 0 {
		settings.Set("max_retries", value.Int(count)).Set("retry_interval", strconv.Itoa(max(retry.Get("retry_interval").Int(0), 0))+"ms")
	}
	switch n.data.Get("error_strategy").String() {
	case handleFail:
		settings.Set("on_error", "branch")
	case "default-value":
		settings.Set("on_error", "default").Set("default_value", defaultValue(n))
	default:
		return
	}
	n.outputs["error_message"] = output{key: []string{n.main.Name, "error"}}
	n.outputs["error_type"] = output{
		template: asJSON(`"NodeError" if ` + draft.Variable(n.main.Name, "error") + " else none"),
		differs:  "An error_type is always NodeError, not the name of a Python class.",
	}
}

// defaultValue returns the default_value under which n's outputs read as its default values, and changes those that would not.
func defaultValue(n *node) value.Value {
	values := draft.Fields()
	for _, item := range n.data.Get("default_value").List() {
		values.Set(item.Get("key").String(), typed(item.Get("value"), item.Get("type").String()))
	}
	switch _, structured := n.outputs["structured_output"]; {
	case n.main.Kind == "code":
		return draft.Fields().Set("value", values)
	case n.main.Kind == draft.KindUnsupported:
		return values
	case n.passes != "" && !structured && values.Len() <= 1:
		return value.Field(values, n.passes)
	}
	for name, out := range n.outputs {
		if _, has := values.Get(name); has {
			// A failed node passes on the defaults, whatever it would have passed on.
			otherwise := out.template
			if out.key != nil {
				otherwise = asJSON(draft.Variable(out.key...))
			}
			n.outputs[name] = output{kind: out.kind, template: "{% if " + draft.Variable(n.main.Name, "error") + " %}" +
				asJSON(draft.Variable(n.main.Name, "output", "defaults", name)) + "{% else %}" + otherwise + "{% endif %}"}
		}
	}
	n.passes = ""
	return draft.Fields().Set("defaults", values)
}
