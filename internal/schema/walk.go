package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

// longestChain bounds a chain of references, which may be a circle.
const longestChain = 32

// part is one subschema. The nil part allows anything.
type part = *value.Object

func field[T any](p part, name string) T {
	v, _ := p.Get(name)
	typed, _ := v.(T)
	return typed
}

// resolve follows $ref within the schema.
func (s *Schema) resolve(v value.Value) part {
	p, _ := v.(part)
	for range longestChain {
		pointer, ok := strings.CutPrefix(field[string](p, "$ref"), "#")
		if !ok || field[part](p, "properties") != nil {
			break
		}
		target, _ := value.Lookup(s.source, strings.Split(pointer, "/")[1:])
		p, _ = target.(part)
	}
	return p
}

// Fill returns v with the schema's defaults in place of absent fields, at any depth.
// Null stands for an absent value, or for an empty object where the schema wants one.
func (s *Schema) Fill(v value.Value) value.Value {
	root := s.resolve(s.source)
	if v == nil {
		if fallback, ok := root.Get("default"); ok {
			v = fallback
		} else if field[string](root, "type") == "object" {
			v = &value.Object{}
		}
	}
	return s.fill(root, v, longestChain)
}

// fill takes at most defaults more defaults inside one another, since a recursive schema has no end of them.
func (s *Schema) fill(p part, v value.Value, defaults int) value.Value {
	if p == nil {
		return v
	}
	for _, other := range field[[]value.Value](p, "allOf") {
		if defaults > 0 {
			v = s.fill(s.resolve(other), v, defaults/2)
		}
	}
	switch v := v.(type) {
	case []value.Value:
		items := s.resolve(field[part](p, "items"))
		filled := make([]value.Value, len(v))
		for i, item := range v {
			filled[i] = s.fill(items, item, defaults)
		}
		return filled
	case *value.Object:
		filled := v.Clone()
		for name, property := range field[part](p, "properties").All() {
			written, _ := property.(part)
			if given, ok := v.Get(name); ok {
				filled.Set(name, s.fill(s.resolve(property), given, defaults))
			} else if fallback, ok := s.fallback(written); ok && defaults > 0 {
				filled.Set(name, s.fill(s.resolve(property), fallback, defaults/4))
			}
		}
		return filled
	default:
		return v
	}
}

func (s *Schema) fallback(p part) (value.Value, bool) {
	if v, ok := p.Get("default"); ok {
		return v, true
	}
	return s.resolve(p).Get("default")
}

// Fields lists the properties that the schema names for an object.
func (s *Schema) Fields() []string {
	return fieldsOf(s.resolve(s.source))
}

func fieldsOf(p part) []string {
	names := field[part](p, "properties").Keys()
	for _, required := range field[[]value.Value](p, "required") {
		if name, ok := required.(string); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// CheckPath returns an error if the schema describes a value in which path is not to be found. The message calls the value name.
func (s *Schema) CheckPath(name string, path []string) error {
	p := s.resolve(s.source)
	for _, step := range path {
		if !closed(p) {
			return nil
		}
		_, err := strconv.Atoi(step)
		switch kind, names := field[string](p, "type"), fieldsOf(p); {
		case kind == "array" && err == nil:
			p = s.resolve(field[part](p, "items"))
		case kind == "string" && err == nil:
			return nil
		case kind != "" && kind != "object":
			return fmt.Errorf("%s has the type %s in its schema, so it has no field %q", name, kind, step)
		case field[part](p, "properties").Len() > 0 && !slices.Contains(names, step):
			return fmt.Errorf("%s has no field %q in its schema%s", name, step, suggest.HintOrList(step, names))
		default:
			p = s.resolve(field[part](field[part](p, "properties"), step))
		}
		name += "." + step
	}
	return nil
}

// closed reports whether p's own type, properties and items say all that the author meant a value to have.
func closed(p part) bool {
	for keyword, v := range p.All() {
		switch keyword {
		case "allOf", "anyOf", "oneOf", "if", "$ref", "patternProperties", "prefixItems", "dependentSchemas":
			return false
		case "additionalProperties", "unevaluatedProperties":
			if v != false {
				return false
			}
		}
	}
	return p != nil
}
