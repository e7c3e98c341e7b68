package jinja

import (
	"math"
	"math/big"
	"strings"
	"unicode/utf8"
)

// attributeOrItem is v.name, which prefers a method to a key.
func (r *render) attributeOrItem(v, name any) any {
	if found, ok := r.attribute(v, name); ok {
		return found
	}
	if found, ok := r.item(v, name); ok {
		return found
	}
	return undefined{key: name, owner: typeName(v)}
}

// itemOrAttribute is v[key], which prefers a key to a method.
func (r *render) itemOrAttribute(v, key any) any {
	if found, ok := r.item(v, key); ok {
		return found
	}
	if found, ok := r.attribute(v, key); ok {
		return found
	}
	return undefined{key: key, owner: typeName(v)}
}

func (r *render) attribute(v, key any) (any, bool) {
	needDefined(v)
	name, ok := asText(key)
	if !ok {
		return nil, false
	}
	r.scan(name)
	switch v := v.(type) {
	case *namespace:
		return v.attributes.get(r, key)
	case *loop:
		if found, ok := v.attribute(r, name); ok {
			return found, true
		}
	case *cycler:
		if name == "current" {
			return v.items[v.position], true
		}
	case *tuple:
		if v.isGroup && name == "grouper" {
			return v.items[0], true
		} else if v.isGroup && name == "list" {
			return v.items[1], true
		}
	}
	owner := typeName(v)
	if b, ok := r.library.methods[owner][name]; ok {
		return &function{b, v}, true
	}
	if isPythonAttribute(v, name) {
		panic(errorf("the attribute %q of a %s is not supported; for a key, write [%[1]q]", brief(name), owner))
	}
	return nil, false
}

// isPythonAttribute reports whether Python may have an attribute that this package
// lacks. Reading one is an error, because undefined would be a different result.
func isPythonAttribute(v any, name string) bool {
	names := ""
	switch v.(type) {
	case *dict:
		names = "fromkeys popitem __class__ __dict__ __doc__ __init__ __len__ __getitem__ __contains__ __iter__"
	case string:
		names = "encode expandtabs format_map isidentifier isnumeric maketrans translate"
	case markup:
		names = "encode expandtabs format_map isidentifier isnumeric maketrans translate escape striptags unescape"
	case bool, int, *big.Int, hugeNumber:
		names = "as_integer_ratio bit_count bit_length conjugate denominator from_bytes imag is_integer numerator real to_bytes"
	case float64:
		names = "as_integer_ratio conjugate fromhex hex imag is_integer real"
	case span:
		names = "count index start step stop"
	case *view:
		names = "isdisjoint mapping"
	case *macro, *function, *generator, *cycler:
		return true
	}
	if _, isDict := v.(*dict); !isDict && strings.HasPrefix(name, "__") {
		return true
	}
	if !strings.Contains(names, name) {
		return false
	}
	return name != "" && strings.Contains(" "+names+" ", " "+name+" ")
}

func (r *render) item(v, key any) (any, bool) {
	needDefined(v)
	if d, ok := v.(*dict); ok {
		switch key.(type) {
		case *list, *dict, *view:
			return nil, false
		}
		return d.get(r, key)
	}
	i, ok := number(key).(int)
	if !ok {
		return nil, false
	}
	if items, ok := asSequence(v); ok {
		return itemAt(items, fromEnd(i, len(items)))
	}
	if s, ok := v.(span); ok {
		i = fromEnd(i, s.length)
		return s.start + i*s.step, i >= 0 && i < s.length
	}
	s, ok := asText(v)
	if !ok {
		return nil, false
	}
	if i < 0 {
		i += r.length(v)
	}
	start := byteOffset(s, i)
	r.scan(s[:start])
	_, width := utf8.DecodeRuneInString(s[start:])
	return like(v, s[start:start+width]), i >= 0 && width > 0
}

func fromEnd(i, length int) int {
	if i < 0 {
		return i + length
	}
	return i
}

// byteOffset is where character number n of s starts, or len(s).
func byteOffset(s string, n int) int {
	for offset := range s {
		if n <= 0 {
			return offset
		}
		n--
	}
	return len(s)
}

// sliceIndex reads one bound of a slice, where any magnitude is allowed.
func sliceIndex(v any) int {
	const far = math.MaxInt / 2
	if n, ok := v.(*big.Int); ok {
		return n.Sign() * far
	}
	return max(-far, min(far, needInt(v, "an index")))
}

// sliceSpan gives the indexes that a slice picks from length items.
func sliceSpan(length int, start, stop, step any) span {
	by := 1
	if step != nil {
		if by = sliceIndex(step); by == 0 {
			panic(errorf("the step of a slice cannot be zero"))
		}
	}
	first, last := 0, length
	if by < 0 {
		first, last = length-1, -1
	}
	bound := func(v any, fallback int) int {
		if v == nil {
			return fallback
		}
		return max(min(first, last), min(max(first, last), fromEnd(sliceIndex(v), length)))
	}
	return newSpan(bound(start, first), bound(stop, last), by)
}

func pick[T any](items []T, s span) []T {
	picked := make([]T, s.length)
	for i := range picked {
		picked[i] = items[s.start+i*s.step]
	}
	return picked
}

func (r *render) slice(v, start, stop, step any) any {
	if items, ok := asSequence(v); ok {
		s := sliceSpan(len(items), start, stop, step)
		r.reserveItems(s.length)
		return sameSequence(v, pick(items, s))
	}
	if whole, ok := v.(span); ok {
		s := sliceSpan(whole.length, start, stop, step)
		scaled := func(base, n int) int { return needInt(r.add(base, r.multiply(n, whole.step)), "a range") }
		return newSpan(scaled(whole.start, s.start), scaled(whole.start, s.stop), scaled(0, s.step))
	}
	text, ok := asText(v)
	if !ok {
		panic(wrongType(v, "a sliced value", "a string or a list"))
	}
	s := sliceSpan(r.length(v), start, stop, step)
	if s.step != 1 {
		r.spend(len(text) / 4)
		return like(v, string(pick([]rune(text), s)))
	}
	text = text[byteOffset(text, s.start):]
	return like(v, text[:byteOffset(text, s.length)])
}

// sameSequence makes a list or a tuple, whichever model is.
func sameSequence(model any, items []any) any {
	if _, ok := model.(*tuple); ok {
		return &tuple{items: items}
	}
	return &list{items: items}
}
