// Package mask reasons about values in which a guardrail has replaced parts with labels, such as <EMAIL_ADDRESS>.
// Where it cannot tell what a label stands for, it hides more, never less.
package mask

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// Same reports whether two values are equal, with their keys in the same order.
func Same(a, b value.Value) bool {
	if text, ok := a.(string); ok {
		return b == text
	}
	return bytes.Equal(value.JSON(a), value.JSON(b))
}

// Join returns original with all hidden that either of two masked forms of it hides.
func Join(original, a, b value.Value) value.Value {
	switch original.(type) {
	case []value.Value, *value.Object:
		parts, inA, inB := partsOf(original), partsOf(a), partsOf(b)
		if len(inA) != len(parts) || len(inB) != len(parts) {
			return unknown
		}
		joined := make([]value.Value, len(parts))
		for i := range parts {
			joined[i] = Join(parts[i], inA[i], inB[i])
		}
		return rebuild(original, joined)
	}
	switch text := value.Text(original); {
	case Same(a, original):
		return b
	case Same(b, original) || Same(a, b):
		return a
	default:
		return apply(text, append(hidden(text, value.Text(a)), hidden(text, value.Text(b))...))
	}
}

// Carry returns a function that hides, in any value, what masked hides of checked, wherever that stands.
func Carry(checked, masked value.Value) func(value.Value) value.Value {
	whole, labels := map[string]string{}, map[string]string{}
	eachChange(checked, masked, func(before, after string) {
		whole[before] = after
		for _, s := range hidden(before, after) {
			labels[before[s.start:s.end]] = s.label
		}
	})
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, piece := range slices.SortedFunc(maps.Keys(labels), longestFirst) {
		pairs = append(pairs, piece, labels[piece])
	}
	pieces := strings.NewReplacer(pairs...)
	var hide func(value.Value) value.Value
	hide = func(v value.Value) value.Value {
		switch v.(type) {
		case []value.Value, *value.Object:
			parts := slices.Clone(partsOf(v))
			for i, part := range parts {
				parts[i] = hide(part)
			}
			return rebuild(v, parts)
		case string, value.Number:
			text := value.Text(v)
			if after := cmp.Or(whole[text], pieces.Replace(text)); after != text {
				return after
			}
		}
		return v
	}
	return hide
}

// eachChange visits the strings, keys and numbers that differ between a value and its masked form.
func eachChange(before, after value.Value, visit func(before, after string)) {
	parts, masked := partsOf(before), partsOf(after)
	for i, part := range parts {
		if len(masked) == len(parts) {
			eachChange(part, masked[i], visit)
		} else {
			eachChange(part, unknown, visit)
		}
	}
	if len(parts) == 0 && value.Text(before) != "" && !Same(before, after) {
		visit(value.Text(before), value.Text(after))
	}
}

// partsOf returns a list's items, or an object's keys and values in turn.
func partsOf(v value.Value) []value.Value {
	parts, _ := v.([]value.Value)
	object, _ := v.(*value.Object)
	for key, item := range object.All() {
		parts = append(parts, key, item)
	}
	return parts
}

// rebuild undoes partsOf. Keys that masks have made equal are numbered, so that no field is lost.
func rebuild(like value.Value, parts []value.Value) value.Value {
	if _, isList := like.([]value.Value); isList {
		return parts
	}
	object := value.NewObject(len(parts) / 2)
	for i := 0; i < len(parts); i += 2 {
		key := value.Text(parts[i])
		if _, taken := object.Get(key); taken {
			key += " " + string(value.Int(i/2+1))
		}
		object.Set(key, parts[i+1])
	}
	return object
}
