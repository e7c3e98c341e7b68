package jinja

import (
	"slices"
	"unicode/utf8"
)

// iterator returns the next item, or false from the end on. Each item costs a step.
type iterator func() (any, bool)

func isIterable(v any) bool {
	switch v.(type) {
	case string, markup, *generator, *loop:
		return true
	default:
		_, ok := size(v)
		return ok
	}
}

func (r *render) iterate(v any) iterator {
	switch v := v.(type) {
	case *list:
		return r.counting(func(i int) (any, bool) { return itemAt(v.all(), i) })
	case *tuple:
		return r.counting(func(i int) (any, bool) { return itemAt(v.items, i) })
	case span:
		return r.counting(func(i int) (any, bool) { return v.start + i*v.step, i < v.length })
	case *dict:
		return r.iterateView(&view{v, "keys"})
	case *view:
		return r.iterateView(v)
	case *generator:
		return v.next
	case undefined:
		return func() (any, bool) { return nil, false }
	}
	s, ok := asText(v)
	if !ok {
		panic(errorf("cannot loop over a value of type %s", typeName(v)))
	}
	return r.counting(func(int) (any, bool) {
		_, width := utf8.DecodeRuneInString(s)
		c := s[:width]
		s = s[width:]
		return c, width > 0
	})
}

func itemAt(items []any, i int) (any, bool) {
	if i < 0 || i >= len(items) {
		return nil, false
	}
	return items[i], true
}

// counting yields item(0), item(1) and so on, until one reports false.
func (r *render) counting(item func(int) (any, bool)) iterator {
	i := 0
	return func() (any, bool) {
		if i < 0 {
			return nil, false
		}
		r.spend(1)
		v, ok := item(i)
		if i++; !ok {
			i = -1
		}
		return v, ok
	}
}

func (r *render) iterateView(v *view) iterator {
	length := v.of.len()
	return r.counting(func(i int) (any, bool) {
		entries := v.of.all()
		switch {
		case len(entries) != length:
			panic(errorf("a dict changed size during a loop over it"))
		case i >= length:
			return nil, false
		case v.kind == "keys":
			return entries[i].key, true
		case v.kind == "values":
			return entries[i].value, true
		default:
			r.spend(2)
			return pair(entries[i].key, entries[i].value), true
		}
	})
}

// each ranges over what is left of an iterator.
func (next iterator) each(yield func(any) bool) {
	for {
		if v, ok := next(); !ok || !yield(v) {
			return
		}
	}
}

// items returns the items of v in a slice that the caller may change.
func (r *render) items(v any) []any {
	if items, ok := asSequence(v); ok {
		r.reserveItems(len(items))
		return slices.Clone(items)
	}
	n, _ := size(v)
	r.checkItems(n)
	var items []any
	for item := range r.iterate(v).each {
		items = r.push(items, item)
	}
	return items
}

func (r *render) unpackPair(v any) (first, second any) {
	items := r.items(v)
	if len(items) != 2 {
		panic(errorf("expected a key and a value, not %d items", len(items)))
	}
	return items[0], items[1]
}

// generate makes a generator that, like Python's, does nothing until it is first read.
func (r *render) generate(start func() iterator) *generator {
	var next iterator
	r.spend(8) // for the memory of its closures
	return &generator{r.counting(func(int) (any, bool) {
		r.enter()
		if next == nil {
			next = start()
		}
		v, ok := next()
		r.leave()
		return v, ok
	})}
}
