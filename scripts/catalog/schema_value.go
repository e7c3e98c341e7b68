package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	decimal         = `([0-9]+\.?[0-9]*|\.[0-9]+)`
	durationPattern = `^\+?(` + decimal + `|(` + decimal + `(ns|us|µs|μs|ms|s|m|h|d))+)$`
)

// value is the schema of one value of a setting.
func (w schemaWriter) value(s setting) object {
	if choices := choicesOf(s); len(choices) > 0 {
		return choice(choices)
	}
	switch name := s.typeName(); name {
	case "object":
		return w.define(s.message())
	case "duration":
		return object{"type": []string{"string", "number"}, "pattern": durationPattern, "minimum": 0}
	case "boolean", "integer", "number":
		return constrained(object{"type": name}, elementRules(s))
	case "schema":
		return object{"type": []string{"object", "boolean"}}
	case "structured", "json":
		if s.info.GetObject() {
			return object{"type": "object"}
		}
		return object{}
	default: // YAML reads 5 and true as a number and a boolean, but where text is wanted they are text.
		return constrained(object{"type": []string{"string", "number", "boolean"}}, elementRules(s))
	}
}

// choice accepts each of choices in any letter case. Editors complete from the list, and the pattern admits the rest.
func choice(choices []string) object {
	var listed []any
	var patterns []string
	for _, text := range choices {
		listed = append(listed, text)
		if json.Valid([]byte(text)) { // Such as true, which YAML does not read as text.
			listed = append(listed, json.RawMessage(text))
		}
		patterns = append(patterns, anyCase(text))
	}
	return object{"anyOf": []object{
		{"enum": listed},
		{"type": "string", "pattern": "^(" + strings.Join(patterns, "|") + ")$"},
	}}
}

// anyCase spells out both cases of each letter, since JSON Schema's patterns take no flags.
func anyCase(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if upper, lower := unicode.ToUpper(r), unicode.ToLower(r); upper != lower {
			pattern.WriteString(string([]rune{'[', upper, lower, ']'}))
		} else {
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return pattern.String()
}

// orNull also accepts null, which leaves a field unset.
func orNull(schema object) object {
	switch types := schema["type"].(type) {
	case string:
		schema["type"] = []string{types, "null"}
	case []string:
		schema["type"] = append(types, "null")
	}
	if alternatives, ok := schema["anyOf"].([]object); ok {
		schema["anyOf"] = append(alternatives, object{"type": "null"})
	}
	return schema
}

func typedDefault(s setting, text string) any {
	if slices.Contains([]string{"boolean", "integer", "number"}, s.typeName()) {
		return json.RawMessage(text)
	}
	return text
}
