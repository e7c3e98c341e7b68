package schema

import (
	"fmt"
	"net/url"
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
		steps := strings.Split(pointer, "/")
		if steps[0] != "" {
			return nil // It names an anchor, which only the validator follows.
		}
		for i, step := range steps {
			if plain, err := url.PathUnescape(step); err == nil {
				steps[i] = strings.ReplaceAll(strings.ReplaceAll(plain, "~1", "/"), "~0", "~")
			}
		}
		target, _ := value.Lookup(s.source, steps[1:])
		p, _ = target.(part)
	}
	return p
}

// parts returns the subschema v and all that it takes in through allOf, each once.
func (s *Schema) parts(v value.Value) []part {
	first := s.resolve(v)
	if field[[]value.Value](first, "allOf") == nil {
		return []part{first}
	}
	found, seen := []part{first}, map[part]bool{first: true}
	for i := 0; i < len(found); i++ {
		for _, other := range field[[]value.Value](found[i], "allOf") {
			if p := s.resolve(other); !seen[p] {
				found, seen[p] = append(found, p), true
			}
		}
	}
	return found
}

// Fields lists the properties that the schema names for an object.
func (s *Schema) Fields() []string { return slices.Clone(s.fields) }

// Type is the one type that the schema demands, or "".
func (s *Schema) Type() string { return field[string](s.resolve(s.source), "type") }

func fieldsOf(parts ...part) []string {
	names := &value.Object{}
	for _, p := range parts {
		for name := range field[part](p, "properties").All() {
			names.Set(name, nil)
		}
		for _, required := range field[[]value.Value](p, "required") {
			if name, ok := required.(string); ok {
				names.Set(name, nil)
			}
		}
	}
	return names.Keys()
}

// CheckPath returns an error if the schema describes a value in which path is not to be found. The message calls the value name.
func (s *Schema) CheckPath(name string, path []string) error {
	p := s.resolve(s.source)
	for _, step := range path {
		if !closed(p) {
			return nil
		}
		_, err := strconv.Atoi(step)
		_, named := field[part](p, "properties").Get(step)
		switch kind := field[string](p, "type"); {
		case kind == "array" && err == nil:
			p = s.resolve(field[part](p, "items"))
		case kind == "string" && err == nil:
			return nil
		case kind != "" && kind != "object":
			return fmt.Errorf("%s has the type %s in its schema, so it has no field %q", name, kind, step)
		case field[part](p, "properties").Len() > 0 && !named && !slices.Contains(fieldsOf(p), step):
			return fmt.Errorf("%s has no field %q in its schema%s", name, step, suggest.HintOrList(step, fieldsOf(p)))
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
