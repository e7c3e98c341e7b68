package provider

import (
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// Reshape copies a JSON Schema, passing each keyword of it and of its subschemas through edit,
// which sets on out whatever is to take its place. Names of properties are not keywords.
func Reshape(schema value.Value, edit func(in, out *value.Object, keyword string, setting value.Value)) value.Value {
	if list, ok := schema.([]value.Value); ok {
		copied := make([]value.Value, len(list))
		for i, item := range list {
			copied[i] = Reshape(item, edit)
		}
		return copied
	}
	in, ok := schema.(*value.Object)
	if !ok {
		return schema
	}
	out := value.NewObject(in.Len())
	for keyword, setting := range in.All() {
		switch keyword {
		case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", "contains":
			setting = Reshape(setting, edit)
		case "properties", "patternProperties", "$defs", "definitions":
			if named, ok := setting.(*value.Object); ok {
				copied := value.NewObject(named.Len())
				for name, subschema := range named.All() {
					copied.Set(name, Reshape(subschema, edit))
				}
				setting = copied
			}
		}
		edit(in, out, keyword, setting)
	}
	return out
}

// RefersToItself reports whether following a schema's references can go round in a circle.
func RefersToItself(root *value.Object) bool {
	finished := map[string]bool{} // false while the reference is being followed
	var follow func(ref string) bool
	follow = func(ref string) (circle bool) {
		if done, seen := finished[ref]; seen {
			return !done
		}
		finished[ref] = false
		target, _ := value.Lookup(root, strings.Split(ref, "/")[1:])
		Reshape(target, func(_, _ *value.Object, keyword string, setting value.Value) {
			if next, ok := setting.(string); ok && keyword == "$ref" && (next == "#" || strings.HasPrefix(next, "#/")) {
				circle = circle || follow(next)
			}
		})
		finished[ref] = true
		return circle
	}
	return follow("#")
}

// EncodeSections is Encode for an API that groups its settings: an option that
// names one of these sections of the body is laid over its fields, not put in its place.
func EncodeSections(body map[string]any, options *value.Object, sections ...string) ([]byte, error) {
	rest := value.NewObject(0)
	for name, option := range options.All() {
		section, present := body[name].(map[string]any)
		fields, ok := option.(*value.Object)
		if !ok || !present || !slices.Contains(sections, name) {
			rest.Set(name, option)
			continue
		}
		for field, setting := range fields.All() {
			if section[field] = Raw(setting); setting == nil {
				delete(section, field)
			}
		}
	}
	return Encode(body, rest)
}
