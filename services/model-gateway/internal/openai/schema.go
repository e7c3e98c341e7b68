package openai

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/headrace-dev/headrace/internal/value"
)

// OpenAI's caps on a strict schema.
const (
	strictDepth      = 10
	strictProperties = 5000
	strictEnumValues = 1000
)

// namedSchema asks for an answer that fits schema. OpenAI enforces only a strict schema, but refuses
// the request if one lies outside its subset of JSON Schema, so strictness is claimed only within it.
func namedSchema(schema *value.Object) object {
	kind, _ := schema.Get("type")
	_, union := schema.Get("anyOf")
	strict := kind == "object" && !union && new(strictness).allows(schema, 1)
	return object{"name": "answer", "strict": strict, "schema": jsontext.Value(value.JSON(schema))}
}

// strictness counts what OpenAI caps.
type strictness struct {
	properties, enumValues int
}

func (s *strictness) allows(v value.Value, depth int) bool {
	schema, ok := v.(*value.Object)
	if !ok || depth > strictDepth || !complete(schema) {
		return false
	}
	for keyword, setting := range schema.All() {
		switch keyword {
		case "type", "title", "description", "required", "additionalProperties", "const", "$ref",
			"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems":
		case "enum":
			choices, _ := setting.([]value.Value)
			s.enumValues += len(choices)
		case "items":
			ok = s.allows(setting, depth+1)
		case "anyOf":
			choices, _ := setting.([]value.Value)
			ok = !slices.ContainsFunc(choices, func(choice value.Value) bool { return !s.allows(choice, depth) })
		case "properties", "$defs":
			ok = s.allowsEach(setting, depth+1)
		default:
			ok = false
		}
		if !ok {
			return false
		}
	}
	return s.properties <= strictProperties && s.enumValues <= strictEnumValues
}

func (s *strictness) allowsEach(v value.Value, depth int) bool {
	schemas, ok := v.(*value.Object)
	if !ok {
		return false
	}
	s.properties += schemas.Len()
	for _, schema := range schemas.All() {
		if !s.allows(schema, depth) {
			return false
		}
	}
	return true
}

// complete reports whether a schema leaves nothing open: it has a type, an array has
// items, and an object requires all its properties and admits no others.
func complete(schema *value.Object) bool {
	kind, typed := schema.Get("type")
	kinds, _ := kind.([]value.Value)
	is := func(name string) bool { return kind == name || slices.Contains(kinds, value.Value(name)) }
	has := func(keyword string) bool {
		_, ok := schema.Get(keyword)
		return ok
	}
	switch {
	case !typed:
		return has("anyOf") || (has("$ref") && schema.Len() == 1)
	case is("array") && !has("items"):
		return false
	case !is("object"):
		return true
	}
	others, _ := schema.Get("additionalProperties")
	listed, _ := schema.Get("properties")
	properties, ok := listed.(*value.Object)
	if !ok || others != false || properties.Len() > strictProperties {
		return false
	}
	listed, _ = schema.Get("required")
	required, _ := listed.([]value.Value)
	return len(required) == properties.Len() &&
		!slices.ContainsFunc(properties.Keys(), func(name string) bool { return !slices.Contains(required, value.Value(name)) })
}
