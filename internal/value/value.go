// Package value holds the JSON values that flows pass around. Unlike
// encoding/json's, they keep the digits of numbers and the order of keys.
package value

import (
	"encoding/json"
	"strconv"
)

// Value is nil, a bool, a string, a Number, a []Value or an *Object.
// A value is never changed once it has been handed on, so goroutines share it freely.
type Value = any

// Number is a JSON number as it was written.
type Number = json.Number

// Int returns n as a Number.
func Int[T ~int | ~int32 | ~int64](n T) Number {
	return Number(strconv.FormatInt(int64(n), 10))
}

// Lookup follows path through objects by key and through lists by index.
// It reports false where a step does not exist.
func Lookup(v Value, path []string) (Value, bool) {
	for _, step := range path {
		switch parent := v.(type) {
		case *Object:
			child, ok := parent.Get(step)
			if !ok {
				return nil, false
			}
			v = child
		case []Value:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, false
			}
			v = parent[i]
		default:
			return nil, false
		}
	}
	return v, true
}

// TypeName is the JSON type of v, for messages.
func TypeName(v Value) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case Number:
		return "number"
	case []Value:
		return "array"
	default:
		return "object"
	}
}

// Plain converts v to the maps and slices that other libraries expect. Key order is lost.
func Plain(v Value) any {
	switch v := v.(type) {
	case []Value:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Plain(item)
		}
		return list
	case *Object:
		fields := make(map[string]any, v.Len())
		for key, item := range v.All() {
			fields[key] = Plain(item)
		}
		return fields
	default:
		return v
	}
}

// Field returns one field of v, or null if it has none of that name.
func Field(v Value, name string) Value {
	found, _ := Lookup(v, []string{name})
	return found
}
