package schema

import (
	"slices"

	"github.com/headrace-dev/headrace/internal/value"
)

// nestedDefaults bounds the defaults that one call puts inside other defaults, which references can multiply.
const nestedDefaults = 100_000

// Fill returns v with the schema's defaults in place of absent fields, at any depth.
// Null stands for an absent value, or for an empty object where the schema wants one.
func (s *Schema) Fill(v value.Value) value.Value {
	if v == nil {
		if fallback, ok := s.fallback(s.source); ok {
			v = fallback
		} else if s.Type() == "object" {
			v = &value.Object{}
		}
	}
	return (&filler{Schema: s, room: nestedDefaults}).fill([]value.Value{s.source}, v)
}

type filler struct {
	*Schema
	// open holds the subschemas whose defaults are being filled. A recursive schema would repeat them without end.
	open []value.Value
	room int
}

// fill fills v by all the subschemas that describe it.
func (f *filler) fill(schemas []value.Value, v value.Value) value.Value {
	switch v := v.(type) {
	case []value.Value:
		items := subschemas(f.allParts(schemas), func(p part) part { return field[part](p, "items") })
		if items == nil {
			return v
		}
		filled := make([]value.Value, len(v))
		for i, item := range v {
			filled[i] = f.fill(items, item)
		}
		return filled
	case *value.Object:
		return f.fillObject(f.allParts(schemas), v)
	default:
		return v
	}
}

func (f *filler) fillObject(parts []part, v *value.Object) *value.Object {
	filled := v.Clone()
	for _, name := range fieldsOf(parts...) {
		described := subschemas(parts, func(p part) part { return field[part](field[part](p, "properties"), name) })
		if given, ok := v.Get(name); ok {
			filled.Set(name, f.fill(described, given))
			continue
		}
		for _, property := range described {
			if fallback, ok := f.fallback(property); ok && !slices.Contains(f.open, property) && (len(f.open) == 0 || f.room > 0) {
				f.room -= min(len(f.open), 1)
				f.open = append(f.open, property)
				filled.Set(name, f.fill(described, fallback))
				f.open = f.open[:len(f.open)-1]
				break
			}
		}
	}
	return filled
}

func (s *Schema) allParts(schemas []value.Value) (all []part) {
	for _, one := range schemas {
		for _, p := range s.parts(one) {
			if !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	return all
}

// subschemas returns what pick finds in each of parts.
func subschemas(parts []part, pick func(part) part) (found []value.Value) {
	for _, p := range parts {
		if inner := pick(p); inner != nil {
			found = append(found, inner)
		}
	}
	return found
}

// fallback returns a subschema's own default, or else that of one which it refers to.
func (s *Schema) fallback(schema value.Value) (value.Value, bool) {
	own, _ := schema.(part)
	for _, p := range append([]part{own}, s.parts(schema)...) {
		if v, ok := p.Get("default"); ok {
			return v, true
		}
	}
	return nil, false
}
