package draft

import (
	"math"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// Any is a part of an export, whose shape nothing guarantees. What is absent or of another type reads as the zero value.
type Any struct{ Value value.Value }

// Get follows keys, and positions in lists.
func (a Any) Get(path ...string) Any {
	v, _ := value.Lookup(a.Value, path)
	return Any{v}
}

// String is the text of a string, a number or a boolean.
func (a Any) String() string {
	switch a.Value.(type) {
	case []value.Value, *value.Object:
		return ""
	}
	return value.Text(a.Value)
}

// Bool reports whether it is true, or text that says so.
func (a Any) Bool() bool { return strings.EqualFold(a.String(), "true") }

// Number is a finite number, which may be written as text.
func (a Any) Number() (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(a.String()), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, false
	}
	return n, true
}

// Int is a number's whole part, or otherwise if there is none that fits 32 bits.
func (a Any) Int(otherwise int) int {
	if n, ok := a.Number(); ok && math.Abs(n) <= math.MaxInt32 {
		return int(n)
	}
	return otherwise
}

// List returns a list's items.
func (a Any) List() []Any {
	values, _ := a.Value.([]value.Value)
	items := make([]Any, len(values))
	for i, v := range values {
		items[i] = Any{v}
	}
	return items
}

// Keys returns an object's keys in order.
func (a Any) Keys() []string {
	object, _ := a.Value.(*value.Object)
	return object.Keys()
}

// IsList reports whether it is a list.
func (a Any) IsList() bool {
	_, is := a.Value.([]value.Value)
	return is
}

// IsObject reports whether it is an object.
func (a Any) IsObject() bool {
	_, is := a.Value.(*value.Object)
	return is
}

// Empty reports whether it is absent, or an empty string, list or object.
func (a Any) Empty() bool {
	switch v := a.Value.(type) {
	case []value.Value:
		return len(v) == 0
	case *value.Object:
		return v.Len() == 0
	}
	return a.Value == nil || a.Value == ""
}

// Position reads an object with x and y. It is nil without them.
func (a Any) Position() *Position {
	x, hasX := a.Get("x").Number()
	y, hasY := a.Get("y").Number()
	if !hasX || !hasY {
		return nil
	}
	return &Position{x, y}
}

func number(n float64) value.Number { return value.Number(strconv.FormatFloat(n, 'f', -1, 64)) }
