package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// These patterns admit the spellings that package flow reads.
var (
	durationUnits   = anyOf("ms", "s", "m", "h", "d", "w") + "|(" + anyOf("millisecond", "sec", "second", "min", "minute", "hr", "hour", "day", "week") + ")[Ss]?"
	durationPattern = whole(`[0-9]*\.?[0-9]+|([0-9]*\.?[0-9]+ *(` + durationUnits + `) *)+`)
	booleanPattern  = whole(anyOf("true", "false", "yes", "no", "on", "off"))
	numberPattern   = whole(`[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([Ee][-+]?[0-9]+)?`)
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
	case "boolean":
		return object{"type": []string{name, "string"}, "pattern": booleanPattern}
	case "integer", "number":
		return constrained(object{"type": []string{name, "string"}, "pattern": numberPattern}, elementRules(s))
	case "schema":
		return object{"type": "object"}
	case "structured", "json":
		if s.info.GetObject() {
			return object{"type": "object"}
		}
		return object{}
	default: // YAML reads 5 and true as a number and a boolean, but where text is wanted they are text.
		return constrained(object{"type": []string{"string", "number", "boolean"}}, elementRules(s))
	}
}

// choice accepts each of choices. Editors complete from the list, and the pattern admits the other spellings.
func choice(choices []string) object {
	var listed []any
	for _, text := range choices {
		listed = append(listed, text)
		if json.Valid([]byte(text)) { // Such as true, which YAML does not read as text.
			listed = append(listed, json.RawMessage(text))
		}
	}
	return object{"anyOf": []object{{"enum": listed}, {"type": "string", "pattern": whole(anyOf(choices...))}}}
}

func whole(pattern string) string { return `^\s*(` + pattern + `)\s*$` }

// anyOf matches one of words in any letter case, with a space, hyphen or underscore between its parts.
// It spells out both cases of each letter, since JSON Schema's patterns take no flags.
func anyOf(words ...string) string {
	var pattern strings.Builder
	for _, word := range words {
		pattern.WriteByte('|')
		for _, r := range word {
			switch upper, lower := unicode.ToUpper(r), unicode.ToLower(r); {
			case upper != lower:
				pattern.WriteString(string([]rune{'[', upper, lower, ']'}))
			case r == '_' || r == '-':
				pattern.WriteString("[_ -]")
			default:
				pattern.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
	}
	return pattern.String()[1:]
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
