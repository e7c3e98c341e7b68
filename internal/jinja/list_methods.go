package jinja

import "slices"

// sequenceMethods are those that lists and tuples share.
func sequenceMethods() builtins {
	return builtins{
		"count": positional(func(r *render, v any, a []any) any {
			count := 0
			for item := range r.iterate(v).each {
				if r.equal(item, a[0]) {
					count++
				}
			}
			return count
		}, "value"),
		"index": positional(func(r *render, v any, a []any) any {
			items, _ := asSequence(v)
			s := sliceSpan(len(items), sliceIndex(a[1]), a[2], nil)
			return s.start + r.indexOf(items[s.start:s.start+s.length], a[0])
		}, "value start stop", 0, nil),
	}
}

func (r *render) indexOf(items []any, v any) int {
	for i, item := range items {
		if r.spend(1); r.equal(item, v) {
			return i
		}
	}
	panic(errorf("%s is not in the list", brief(r.repr(v))))
}

// listEdit makes a method that replaces a list's items and returns None.
func listEdit(edit func(r *render, items, a []any) []any, params string) *builtin {
	return positional(func(r *render, v any, a []any) any {
		l := receiver[*list](v)
		l.items = edit(r, l.all(), a)
		return nil
	}, params)
}

func listMethods() builtins {
	return builtins{
		"append": listEdit(func(r *render, items, a []any) []any { return r.push(items, a[0]) }, "object"),
		"clear":  listEdit(func(*render, []any, []any) []any { return nil }, ""),
		"insert": listEdit(func(r *render, items, a []any) []any {
			i := max(0, min(len(items), fromEnd(needInt(a[0], "the index"), len(items))))
			r.checkItems(len(items) + 1)
			r.spend((len(items) - i) / 4)
			return slices.Insert(items, i, a[1])
		}, "index object"),
		"remove": listEdit(func(r *render, items, a []any) []any {
			return r.deleteItem(items, r.indexOf(items, a[0]))
		}, "value"),
		"reverse": listEdit(func(r *render, items, _ []any) []any {
			r.spend(len(items))
			slices.Reverse(items)
			return items
		}, ""),
		"extend": positional(func(r *render, v any, a []any) any {
			l, more := receiver[*list](v), r.items(a[0])
			r.checkItems(len(l.all()) + len(more))
			l.items = append(l.all(), more...)
			return nil
		}, "iterable"),
		"copy": positional(func(r *render, v any, _ []any) any { return &list{items: r.items(v)} }, ""),
		"pop":  positional(popItem, "index", -1),
		"sort": define(func(r *render, v any, a []any) any {
			if a[0] != nil {
				panic(errorf("sort with a key is not supported; use the sort filter with an attribute"))
			}
			receiver[*list](v).items = r.sort(r.items(v), identity, needInt(a[1], "reverse") != 0)
			return nil
		}, "key reverse", nil, false),
	}
}

func identity(v any) any { return v }

func (r *render) deleteItem(items []any, i int) []any {
	r.spend((len(items) - i) / 4)
	return slices.Delete(items, i, i+1)
}

func popItem(r *render, v any, a []any) any {
	l := receiver[*list](v)
	i := fromEnd(needInt(a[0], "the index"), len(l.all()))
	item, ok := itemAt(l.items, i)
	if !ok {
		panic(errorf("cannot pop item %v of a list of %d", a[0], len(l.items)))
	}
	l.items = r.deleteItem(l.items, i)
	return item
}
