package anthropic

import (
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

var formats = []value.Value{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}

// narrow rewrites a schema into the subset that Anthropic enforces: objects admit no other
// properties, and bounds move into descriptions. It reports false if the schema has no such form.
func narrow(root *value.Object) bool {
	return narrowed(root) && resolves(root) && !provider.RefersToItself(root)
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

// resolves reports whether each reference names an entry in a section of the schema, such as $defs.
func resolves(root *value.Object) bool {
	all := true
	provider.Reshape(root, func(_, _ *value.Object, keyword string, setting value.Value) {
		if ref, isText := setting.(string); isText && keyword == "$ref" {
			path := strings.Split(ref, "/")
			_, found := value.Lookup(root, path[1:])
			all = all && found && len(path) == 3 && path[0] == "#"
		}
	})
	return all
}
