package dify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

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
