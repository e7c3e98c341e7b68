package anthropic

import (
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

var formats = []value.Value{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}

// narrow rewrites a schema into the subset that Anthropic enforces: objects admit no other
// properties, and bounds move into descriptions. It reports false if the schema has no such form.
func narrow(root *value.Object) bool {
	return narrowed(root) && !recursive(root, root, map[string]bool{})
}

func narrowed(v value.Value) bool {
	schema, ok := v.(*value.Object)
	if !ok {
		return false
	}
	kept, typed := value.NewObject(schema.Len()), false
	var notes []string
	for keyword, setting := range schema.All() {
		switch keyword {
		case "$schema", "$id":
			continue
		case "type", "enum", "const", "$ref":
			typed = true
		case "title", "description", "required", "default":
		case "additionalProperties":
			ok = setting == false
		case "items":
			ok = narrowed(setting)
		case "anyOf", "oneOf":
			choices, _ := setting.([]value.Value)
			keyword, typed, ok = "anyOf", true, !slices.ContainsFunc(choices, func(choice value.Value) bool { return !narrowed(choice) })
		case "properties", "$defs", "definitions":
			members, _ := setting.(*value.Object)
			for _, member := range members.All() {
				ok = ok && narrowed(member)
			}
		case "allOf", "not", "if", "patternProperties", "prefixItems":
			ok = false
		default:
			if _, text := setting.(string); keyword != "format" || !text || !slices.Contains(formats, setting) {
				notes = append(notes, keyword+": "+string(value.JSON(setting)))
				continue
			}
		}
		if !ok {
			return false
		}
		kept.Set(keyword, setting)
	}
	if notes != nil {
		description, _ := kept.Get("description")
		text, _ := description.(string)
		kept.Set("description", strings.TrimSpace(text+" ("+strings.Join(notes, ", ")+")"))
	}
	kind, _ := kept.Get("type")
	if kinds, _ := kind.([]value.Value); kind == "object" || slices.Contains(kinds, value.Value("object")) {
		if _, listed := kept.Get("properties"); !listed {
			return false
		}
		kept.Set("additionalProperties", false)
	}
	*schema = *kept
	return typed
}

// recursive reports whether a reference under v leads back to itself, or to nothing.
// open holds the references being followed as true, and those found sound as false.
func recursive(v value.Value, root *value.Object, open map[string]bool) bool {
	if list, ok := v.([]value.Value); ok {
		return slices.ContainsFunc(list, func(each value.Value) bool { return recursive(each, root, open) })
	}
	schema, _ := v.(*value.Object)
	for keyword, setting := range schema.All() {
		ref, isText := setting.(string)
		if keyword != "$ref" || !isText {
			if recursive(setting, root, open) {
				return true
			}
			continue
		}
		if following, seen := open[ref]; following {
			return true
		} else if seen {
			continue
		}
		section, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/"), "/")
		held, _ := root.Get(section)
		definitions, _ := held.(*value.Object)
		target, found := definitions.Get(name)
		if open[ref] = true; !found || recursive(target, root, open) {
			return true
		}
		open[ref] = false
	}
	return false
}
