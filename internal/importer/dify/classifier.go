package dify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *converter) classifier(n *node) {
	classes := n.data.Get("classes").List()
	if len(classes) == 0 {
		c.unsupported(n, "It has no classes to choose from.")
		return
	}
	instructions := c.text(n, cmp.Or(n.data.Get("instruction").String(), n.data.Get("instructions").String()))
	var routes []*value.Object
	var names, ids []string
	n.ports = map[string]string{}
	taken := map[string]bool{"error": true, "": true}
	for i, class := range classes {
		text := c.text(n, class.Get("name").String())
		label, constant := text.Constant()
		name := strings.TrimSpace(label)
		if len(name) > 48 || strings.ContainsAny(name, "\r\n") || taken[strings.ToLower(name)] || strings.HasPrefix(name, "class ") {
			name = "class " + strconv.Itoa(i+1)
		}
		if !constant {
			instructions = draft.Join(instructions, draft.Literal("\n\nThe route "+name+" is for: "), text)
		}
		routes = append(routes, draft.Fields("name", name, "description", label))
		names, ids = append(names, draft.Quote(name)+": "+textual(text)), append(ids, draft.Quote(name)+": "+draft.Quote(class.Get("id").String()))
		taken[strings.ToLower(name)], n.ports[class.Get("id").String()] = true, name
	}
	key := c.key(n, selectorOf(n.data.Get("query_variable_selector")))
	c.work(n, "router", draft.Fields("mode", "model", "model", modelName(n, n.data.Get("model")), "key", key,
		"instructions", instructions, "routes", list(routes...), "default_route", value.Field(routes[0], "name")))
	n.entry.Differs("The model chooses with this platform's prompt and its own default parameters.")
	if c.chat && n.data.Get("memory").IsObject() || n.data.Get("vision", "enabled").Bool() {
		n.entry.Differs("The model sees neither earlier turns nor files.")
	}
	for name, table := range map[string][]string{"class_name": names, "class_id": ids} {
		n.outputs[name] = output{template: asJSON("{" + strings.Join(table, ", ") + "}.get(" + draft.Variable(n.name, "route") + ")")}
	}
}

func (c *converter) extractor(n *node) {
	properties, empty := draft.Fields(), draft.Fields()
	for _, parameter := range n.data.Get("parameters").List() {
		name, kind := parameter.Get("name").String(), parameter.Get("type").String()
		typeOf := func(kind string) string {
			return cmp.Or(map[string]string{kindNumber: kindNumber, "bool": kindBoolean, kindBoolean: kindBoolean, kindObject: kindObject}[kind], kindString)
		}
		property := draft.Fields("type", typeOf(kind), "description", parameter.Get("description").String())
		if item, isList := strings.CutPrefix(kind, kindArray); isList {
			property.Set("type", kindArray).Set("items", draft.Fields("type", typeOf(strings.Trim(item, "[]"))))
		} else if options, _ := parameter.Get("options").Value.([]value.Value); kind == "select" && len(options) > 0 {
			property.Set("enum", append(slices.Clip(options), ""))
		}
		properties.Set(name, property)
		empty.Set(name, zero(kind))
		n.outputs[name] = output{kind: kind, key: []string{n.name, "output", name}}
	}
	fields := modelFields(n, n.data.Get("model"))
	system := draft.Literal("Extract the fields from the user's text. Where it has no value for a field, give empty text, 0, false or an empty list.")
	if own := c.text(n, n.data.Get("instruction").String()); len(own) > 0 {
		system = draft.Join(system, draft.Literal("\n\n"), own)
	}
	fields.Set("system_prompt", system.Field()).Set("prompt", c.read(n, selectorOf(n.data.Get("query"))).Field())
	c.attach(n, fields, c.history(n))
	c.work(n, "model", fields.Set("output_schema", draft.Fields("type", kindObject, "properties", properties, "required", properties.Keys())))
	n.entry.Differs("The model extracts with this platform's prompt, as structured output.")
	if n.data.Get("error_strategy").Empty() {
		// Dify goes on with empty values, and says so in __is_success.
		n.main.Settings.Set("on_error", "default").Set("default_value", empty)
		n.entry.Differs("After a failure the flow goes on with empty values, even if the model could not be reached.")
	}
	n.outputs["__is_success"] = output{kind: kindNumber, template: "{{ 0 if " + draft.Variable(n.name, "error") + " else 1 }}"}
	n.outputs["__reason"] = output{key: []string{n.name, "error"}}
}
