package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

// unordered is the result of ordering a NaN.
const unordered = 2

func (r *render) compare(operator string, a, b any) bool {
	switch operator {
	case "==":
		return r.equal(a, b)
	case "!=":
		return !r.equal(a, b)
	case "in":
		return r.contains(b, a)
	case "not in":
		return !r.contains(b, a)
	}
	switch r.order(a, b) {
	case -1:
		return operator[0] == '<'
	case 1:
		return operator[0] == '>'
	case 0:
		return strings.HasSuffix(operator, "=")
	default:
		return false
	}
}

func (r *render) equal(a, b any) bool {
	if x, ok := asText(a); ok {
		y, ok := asText(b)
		if len(x) == len(y) {
			r.scan(x)
		}
		return ok && x == y
	}
	if x, y := number(a), number(b); x != nil && y != nil {
		return r.orderNumbers(x, y) == 0
	}
	if typeName(a) != typeName(b) {
		return false
	}
	switch x := a.(type) {
	case undefined:
		return true
	case hugeNumber:
		r.scan(string(x))
	case span:
		y := receiver[span](b)
		return x.length == y.length && (x.length == 0 || x.start == y.start && (x.length == 1 || x.step == y.step))
	case *list, *tuple, *dict, *view:
		return a == b || r.equalCollections(a, b)
	}
	return a == b
}

// equalCollections compares two collections of the same type.
func (r *render) equalCollections(a, b any) bool {
	if r.length(a) != r.length(b) {
		return false
	}
	r.enter()
	defer r.leave()
	switch x := a.(type) {
	case *dict:
		return !slices.ContainsFunc(x.all(), func(e entry) bool {
			r.spend(1)
			other, ok := receiver[*dict](b).get(r, e.key)
			return !ok || !r.equal(e.value, other)
		})
	case *view:
		return x.kind != "values" && !slices.ContainsFunc(r.items(x), func(item any) bool { return !r.contains(b, item) })
	default:
		left, _ := asSequence(a)
		right, _ := asSequence(b)
		return slices.EqualFunc(left, right, func(p, q any) bool {
			r.spend(1)
			return r.equal(p, q)
		})
	}
}

// order returns -1, 0, 1 or unordered.
func (r *render) order(a, b any) int {
	if x, y := number(a), number(b); x != nil && y != nil {
		return r.orderNumbers(x, y)
	}
	if typeName(a) == typeName(b) {
		if x, ok := asText(a); ok {
			y, _ := asText(b)
			r.spend(min(len(x), len(y)) / bytesPerStep)
			return strings.Compare(x, y)
		}
		if x, ok := asSequence(a); ok {
			y, _ := asSequence(b)
			return r.orderSequences(x, y)
		}
	}
	needDefined(a)
	needDefined(b)
	panic(errorf("cannot order a value of type %s and one of type %s", typeName(a), typeName(b)))
}

func (r *render) orderSequences(a, b []any) int {
	r.enter()
	defer r.leave()
	for i := range min(len(a), len(b)) {
		if r.spend(1); !r.equal(a[i], b[i]) {
			return r.order(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (r *render) orderNumbers(a, b any) int {
	if x, y, ok := both[int](a, b); ok {
		return cmp.Compare(x, y)
	}
	if isNaN(a) || isNaN(b) {
		return unordered
	}
	if isExactFloat(a) && isExactFloat(b) {
		return cmp.Compare(toFloat(a), toFloat(b))
	}
	exact := func(n any) *big.Float {
		if f, ok := n.(float64); ok {
			return big.NewFloat(f)
		}
		r.spend(len(widen(n).Bits()))
		return new(big.Float).SetInt(widen(n))
	}
	return exact(a).Cmp(exact(b))
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func (r *render) contains(collection, item any) bool {
	if s, ok := asText(collection); ok {
		return r.find(s, needText(item, `the left side of "in" a string`)) >= 0
	}
	if v, ok := collection.(*view); ok && v.kind == "keys" {
		collection = v.of
	}
	if d, ok := collection.(*dict); ok {
		_, found := d.get(r, item)
		return found
	}
	if !isIterable(collection) {
		panic(wrongType(collection, `the right side of "in"`, "a string, a list or a dict"))
	}
	for candidate := range r.iterate(collection).each {
		if r.equal(candidate, item) {
			return true
		}
	}
	return false
}

func (r *render) find(s, part string) int {
	r.scan(s)
	return strings.Index(s, part)
}

// sort orders items by key, keeping equal ones in their order.
func (r *render) sort(items []any, key func(any) any, reverse bool) []any {
	type keyed struct {
		key, item any
		position  int
	}
	rows := make([]keyed, len(items))
	for i, item := range items {
		rows[i] = keyed{key(item), item, i}
	}
	slices.SortFunc(rows, func(a, b keyed) int {
		r.spend(1)
		order := r.order(a.key, b.key)
		if order == unordered {
			panic(errorf("cannot sort values that include nan"))
		}
		if reverse {
			order = -order
		}
		return cmp.Or(order, a.position-b.position)
	})
	for i, row := range rows {
		items[i] = row.item
	}
	return items
}
