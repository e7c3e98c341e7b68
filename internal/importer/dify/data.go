package dify

import (
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/jinja"
)

func (c *converter) templateNode(n *node) {
	c.work(n, "transform", draft.Fields().Set("template", c.bind(n, n.data.Get("template").String(), n.data.Get("variables"))))
	n.outputs["output"], n.passes = output{key: []string{n.name, "output"}}, "output"
}

// bind puts the assignments of its variables before a template.
func (c *converter) bind(n *node, template string, variables draft.Any) string {
	var used, names, values []string
	if compiled, err := jinja.Compile(template); err == nil {
		for _, variable := range compiled.Variables() {
			used = append(used, variable.Name)
		}
	}
	for _, variable := range variables.List() {
		if name := variable.Get("variable").String(); slices.Contains(used, name) && !slices.Contains(names, name) {
			names, values = append(names, name), append(values, c.expression(n, selectorOf(variable.Get("value_selector"))))
		}
	}
	for _, name := range used {
		if !slices.Contains(names, name) {
			names, values = append(names, name), append(values, "{}.undefined")
			n.entry.Note("The template reads %s, which is undefined, as it is in Dify.", name)
		}
	}
	if slices.ContainsFunc(names, func(name string) bool { return name == "input" || name == "session" || name == "run" }) {
		// One assignment, so that no variable hides a key from those after it.
		names, values = []string{strings.Join(names, ", ")}, []string{strings.Join(values, ", ")}
	}
	head := ""
	for i, name := range names {
		head += "{% set " + name + " = " + values[i] + " -%}\n"
	}
	if head != "" && strings.TrimSpace(template+".") != template+"." {
		head = strings.TrimSuffix(head, "-%}\n") + "%}"
	}
	return head + template
}

func (c *converter) aggregator(n *node) {
	settings := n.data.Get("advanced_settings")
	if settings.Get("group_enabled").Bool() {
		var groups []string
		for _, group := range settings.Get("groups").List() {
			name := group.Get("group_name").String()
			groups = append(groups, draft.Quote(name)+`: {"output": `+c.firstOf(n, group.Get("variables"))+"}")
			n.outputs[name] = output{kind: kindObject, key: []string{n.name, "output", name}}
		}
		c.work(n, "transform", computed(asJSON("{"+strings.Join(groups, ", ")+"}")))
		return
	}
	variables := n.data.Get("variables")
	n.outputs["output"] = output{kind: n.data.Get("output_type").String(), key: []string{n.name, "output"}, optional: true}
	n.passes = "output"
	var ordered []*edge
	for _, variable := range variables.List() {
		s := selectorOf(variable)
		if i := slices.IndexFunc(n.in, func(e *edge) bool { return c.arrives(n, s) && e.from.id == s[0] }); i >= 0 && !slices.Contains(ordered, n.in[i]) {
			ordered = append(ordered, n.in[i])
		}
	}
	if len(ordered) > 0 && len(ordered) == len(n.in) && len(ordered) == len(variables.List()) {
		n.in = ordered
		c.work(n, "merge", draft.Fields("mode", "first"))
		return
	}
	c.work(n, "transform", computed(asJSON(c.firstOf(n, variables))))
}

// firstOf is the expression for the first of the variables that exists.
func (c *converter) firstOf(n *node, variables draft.Any) string {
	var candidates []string
	for _, variable := range variables.List() {
		s := selectorOf(variable)
		candidate := c.expression(n, s)
		if source, out, _, _ := c.find(s); source != nil && source.failsOver() && len(out.key) > 1 && source.main != nil && n.sees(source) {
			// A node that has failed still has an output, and code that has not still has an error.
			failed := draft.Variable(source.main.Name, "error")
			if source.main.Kind == "code" {
				failed = draft.Variable(source.main.Name, "status") + " is undefined"
			}
			if out.key[1] == "error" {
				candidate = "(" + candidate + " if " + failed + " else none)"
			} else {
				candidate = "(none if " + failed + " else " + candidate + ")"
			}
		}
		candidates = append(candidates, candidate)
	}
	return "[" + strings.Join(candidates, ", ") + `] | select("defined") | reject("none") | first | default(none)`
}

func (c *converter) listOperator(n *node) {
	s := selectorOf(n.data.Get("variable"))
	kind := c.kindOf(s).kind
	if written := n.data.Get("var_type").String(); strings.HasPrefix(written, kindArray) {
		kind = written
	}
	template, condition := "{% set items = [] -%}\n{% for item in "+c.expression(n, s)+" or []", " if "
	if filter := n.data.Get("filter_by"); filter.Get("enabled").Bool() {
		for _, written := range filter.Get("conditions").List() {
			subject := "item"
			if kind == "array[file]" {
				subject = attribute(n, subject, written.Get("key").String())
			}
			template, condition = template+condition+c.test(n, subject, operatorOf(written), written.Get("value")), " and "
		}
	}
	template += " %}{% set _ = items.append(item) %}{% endfor -%}\n"
	then := func(expression string) { template += "{% set items = " + expression + " -%}\n" }
	if extract := n.data.Get("extract_by"); extract.Get("enabled").Bool() {
		then("[items[" + textual(c.text(n, extract.Get("serial").String())) + " | int - 1]]")
	}
	if order := n.data.Get("order_by"); order.Get("enabled").Bool() {
		by := ""
		if key := order.Get("key").String(); kind == "array[file]" {
			field, known := map[string]string{"name": "name", "size": "size", "mime_type": "media_type"}[key]
			if !known {
				field = "media_type"
				n.entry.Differs("Files are sorted by their media type, not by %s.", key)
			}
			by = ", attribute=" + draft.Quote(field)
		}
		then("items | sort(case_sensitive=true, reverse=" + strconv.FormatBool(order.Get("value").String() == "desc") + by + ")")
	}
	if limit := n.data.Get("limit"); limit.Get("enabled").Bool() {
		then("items[:" + strconv.Itoa(limit.Get("size").Int(-1)) + "]")
	}
	c.work(n, "transform", computed(template+`{{ {"result": items, "first_record": items | first | default(none), "last_record": items | last | default(none)} | tojson }}`))
	n.outputs["result"] = output{kind: kind, key: []string{n.name, "output", "result"}}
	for _, name := range []string{"first_record", "last_record"} {
		n.outputs[name] = output{kind: strings.Trim(strings.TrimPrefix(kind, kindArray), "[]"), key: []string{n.name, "output", name}, optional: true}
	}
}
