package dify

import (
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// declareInput makes the input_schema from the start's variables. A chat without any takes its message as the whole input.
func (c *converter) declareInput() {
	n, variables := c.start, c.start.data.Get("variables").List()
	files := output{kind: "array[file]", key: []string{"run", "files"}}
	c.system = map[string]output{
		"files":           files,
		"conversation_id": {key: []string{"run", "session_id"}},
		"workflow_run_id": {key: []string{"run", "id"}},
		"user_id":         {key: []string{"run", "session_id"}, differs: "sys.user_id is the run's session id."},
		"app_id":          {template: asJSON(draft.Quote(c.Name)), differs: "sys.app_id is the flow's name."},
		"workflow_id":     {template: asJSON(draft.Quote(c.Name)), differs: "sys.workflow_id is the flow's name."},
		"dialogue_count":  {kind: kindNumber, key: []string{"", "output"}, prelude: c.countTurns},
		"timestamp":       {kind: kindNumber, key: []string{"", "unix"}, prelude: func() string { return c.afterStart("Now", "current_time", nil) }},
	}
	uploads := 0
	for _, variable := range variables {
		if strings.HasPrefix(variable.Get("type").String(), kindFile) {
			uploads++
		}
	}
	properties, required := draft.Fields(), []string(nil)
	for _, variable := range variables {
		name, kind := variable.Get("variable").String(), variable.Get("type").String()
		if _, repeated := n.outputs[name]; repeated || name == "" {
			continue
		}
		if strings.HasPrefix(kind, kindFile) && uploads == 1 {
			if n.outputs[name] = files; kind == kindFile {
				n.outputs[name] = output{kind: kindFile, key: []string{"run", "files", "0"}, optional: true}
			}
			n.entry.Differs("The variable %s is what is attached to the run; its number and types of files are not checked.", fault.Quote(name))
			continue
		}
		property, valueKind := propertyOf(n, variable)
		_, filled := property.Get("default")
		if properties.Set(name, property); variable.Get("required").Bool() && !filled {
			required = append(required, name)
		}
		n.outputs[name] = output{kind: valueKind, key: []string{"input", name}, optional: !variable.Get("required").Bool() && !filled}
	}
	if c.chat && properties.Len() == 0 {
		c.system["query"] = output{key: []string{"input"}}
	} else if c.chat {
		name := "query"
		for _, taken := properties.Get(name); taken; _, taken = properties.Get(name) {
			name = "sys_" + name
		}
		properties.Set(name, draft.Fields("type", kindString, "description", "The user's message"))
		required, c.system["query"] = append(required, name), output{key: []string{"input", name}}
		n.entry.Note("The input is an object: the user's message is its field %s, and each turn gives the other fields again.", name)
	}
	if properties.Len() > 0 {
		c.Settings.Set("input_schema", draft.Fields("type", kindObject, "properties", properties, "required", required))
	}
}

// propertyOf returns the schema of a start variable, and the type of its value.
func propertyOf(n *node, variable draft.Any) (*value.Object, string) {
	kind, more := kindString, draft.Fields()
	switch written := variable.Get("type").String(); written {
	case kindNumber:
		kind = kindNumber
	case "checkbox":
		kind = kindBoolean
	case "json_object", "json":
		kind = kindObject
		if !variable.Get("json_schema").Empty() {
			n.entry.Differs("The variable %s takes any object; its schema is not checked.", fault.Quote(variable.Get("variable").String()))
		}
	case "select":
		var options []string
		for _, option := range variable.Get("options").List() {
			options = append(options, option.String())
		}
		more = draft.Fields("enum", options)
	case kindFile, "file-list":
		if more.Set("description", "The id of an uploaded file"); written != kindFile {
			kind, more = kindArray, draft.Fields("items", more.Set("type", kindString))
		}
		n.entry.Differs("The variable %s holds ids of uploaded files, without their names or types.", fault.Quote(variable.Get("variable").String()))
	default:
		if length := variable.Get("max_length").Int(0); length > 0 {
			more.Set("maxLength", value.Int(length))
		}
	}
	property := draft.Fields("type", kind)
	if label := variable.Get("label").String(); label != "" && label != variable.Get("variable").String() {
		property.Set("title", label)
	}
	for name, v := range more.All() {
		property.Set(name, v)
	}
	if fallback := variable.Get("default"); kind == kindString && fallback.String() != "" {
		property.Set("default", fallback.String())
	} else if !fallback.Empty() && kind != kindString && kind != kindArray {
		property.Set("default", typed(fallback, kind))
	}
	return property, kind
}

func (c *converter) startNode(n *node) {
	if n.kind != typeStart {
		n.open = []string{"input"}
		n.entry.Differs("The trigger is not carried over, and its outputs are read from the run's input. Add a trigger document that starts this flow.")
	}
}
