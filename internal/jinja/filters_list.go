package jinja

import "slices"

func listFilters() builtins {
	length := func(r *render, v any, _ []any) any { return r.length(v) }
	return builtins{
		"length":  define(length, ""),
		"count":   define(length, ""),
		"default": define(defaultFilter, "default_value boolean", "", false),
		"d":       define(defaultFilter, "default_value boolean", "", false),
		"list":    define(func(r *render, v any, _ []any) any { return &list{items: r.items(v)} }, ""),
		"first":   define(func(r *render, v any, _ []any) any { return firstOf(r.iterate(v)) }, ""),
		"last":    define(lastFilter, ""),
		"reverse": define(reverseFilter, ""),
		"batch":   define(batchFilter, "linecount fill_with", nil),
		"slice":   define(sliceFilter, "slices fill_with", nil),
		"items":   define(itemsFilter, ""),
		"join": define(func(r *render, v any, a []any) any {
			return r.join(r.iterate(v), r.text(a[0]), r.getter(a[1], nil))
		}, "d attribute", "", nil),
		"sum": define(func(r *render, v any, a []any) any {
			get, total := r.getter(a[0], nil), a[1]
			if typeName(total) == "str" {
				panic(errorf("sum cannot add strings; use join"))
			}
			for item := range r.iterate(v).each {
				total = r.add(total, get(item))
			}
			return total
		}, "attribute start", nil, 0),
		"attr": define(func(r *render, v any, a []any) any {
			if found, ok := r.attribute(v, needText(a[0], "the name of an attribute")); ok {
				return found
			}
			return undefined{key: a[0], owner: typeName(v)}
		}, "name"),
	}
}

func defaultFilter(_ *render, v any, a []any) any {
	if isUndefined(v) || truth(a[1]) && !truth(v) {
		return a[0]
	}
	return v
}

func firstOf(next iterator) any {
	if v, ok := next(); ok {
		return v
	}
	return absent("the list is empty")
}

func lastFilter(r *render, v any, _ []any) any {
	switch v.(type) {
	case *generator:
		panic(wrongType(v, "the value of last", "a list"))
	case string, markup, *list, *tuple, span:
		if item, ok := r.item(v, -1); ok {
			return item
		}
	}
	return firstOf(r.iterate(r.reversed(v)))
}

func (r *render) reversed(v any) *list {
	items := r.items(v)
	slices.Reverse(items)
	return &list{items: items}
}

func reverseFilter(r *render, v any, _ []any) any {
	switch v := v.(type) {
	case string, markup:
		return r.slice(v, nil, nil, -1)
	case *generator:
		return r.reversed(v)
	case *list:
		last := len(v.all()) - 1
		return &generator{r.counting(func(i int) (any, bool) { return itemAt(v.all(), last-i) })}
	default:
		return &generator{r.iterate(r.reversed(v))}
	}
}

func itemsFilter(r *render, v any, _ []any) any {
	return r.generate(func() iterator {
		if isUndefined(v) {
			return r.iterate(v)
		}
		return r.iterateView(&view{needDict(v, "the value of items"), "items"})
	})
}

func batchFilter(r *render, v any, a []any) any {
	return r.generate(func() iterator {
		next, count := r.iterate(v), needInt(a[0], "the size of a batch")
		if count <= 0 {
			panic(errorf("the size of a batch must be above 0"))
		}
		var batch []any
		return func() (any, bool) {
			for item := range next.each {
				if full := batch; len(full) == count {
					batch = []any{item}
					return &list{items: full}, true
				}
				batch = r.push(batch, item)
			}
			for len(batch) > 0 && len(batch) < count && a[1] != nil {
				batch = r.push(batch, a[1])
			}
			last := batch
			batch = nil
			return &list{items: last}, len(last) > 0
		}
	})
}

func sliceFilter(r *render, v any, a []any) any {
	return r.generate(func() iterator {
		items, count := r.items(v), needInt(a[0], "the number of slices")
		if count == 0 {
			panic(errorf("the number of slices cannot be zero"))
		}
		each, longer := len(items)/count, len(items)%count
		return r.counting(func(i int) (any, bool) {
			if i >= count {
				return nil, false
			}
			column := slices.Clone(items[i*each+min(i, longer) : (i+1)*each+min(i+1, longer)])
			if a[1] != nil && i >= longer {
				column = append(column, a[1])
			}
			return &list{items: column}, true
		})
	})
}
