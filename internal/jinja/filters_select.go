package jinja

// selectionFilters choose, order or group items by a key.
func selectionFilters() builtins {
	return builtins{
		"map":        variadic(mapFilter),
		"select":     selector(true, false),
		"reject":     selector(false, false),
		"selectattr": selector(true, true),
		"rejectattr": selector(false, true),
		"min":        extreme("<"),
		"max":        extreme(">"),
		"sort":       define(sortFilter, "reverse case_sensitive attribute", false, false, nil),
		"dictsort":   define(dictSortFilter, "case_sensitive by reverse", false, "key", false),
		"unique":     define(uniqueFilter, "case_sensitive attribute", false, nil),
		"groupby":    define(groupFilter, "attribute default case_sensitive", nil, false),
	}
}

// getter follows an attribute such as "user.tags.0". A fallback other than None replaces a missing step.
func (r *render) getter(attribute, fallback any) func(any) any {
	if attribute == nil {
		return identity
	}
	path := []any{attribute}
	if s, ok := asText(attribute); ok {
		r.scan(s)
		path = r.split(s, ".", -1, false)
		for i, step := range path {
			path[i] = indexOrKey(receiver[string](step))
		}
	}
	return func(v any) any {
		r.spend(len(path))
		for _, step := range path {
			if v = r.itemOrAttribute(v, step); fallback != nil && isUndefined(v) {
				v = fallback
			}
		}
		return v
	}
}

// sortKey is a getter that also ignores case, unless told not to.
func (r *render) sortKey(attribute, fallback, caseSensitive any) func(any) any {
	get := r.getter(attribute, fallback)
	if truth(caseSensitive) {
		return get
	}
	return func(item any) any {
		key := get(item)
		if s, ok := asText(key); ok {
			return r.lower(s)
		}
		return key
	}
}

// invoker applies the filter or test that the first argument names, with the other arguments.
func (r *render) invoker(from catalog, a arguments) func(any) any {
	return func(item any) any {
		r.spend(len(a.positional) + a.named.len())
		return from.need(a.positional[0]).call(r, item, arguments{a.positional[1:], a.named})
	}
}

func mapFilter(r *render, v any, a arguments) any {
	return r.generate(func() iterator {
		if !truth(v) {
			return r.iterate(undefined{})
		}
		change, next := r.mapper(a), r.iterate(v)
		return func() (any, bool) {
			if item, ok := next(); ok {
				return change(item), true
			}
			return nil, false
		}
	})
}

func (r *render) mapper(a arguments) func(any) any {
	if len(a.positional) > 0 {
		return r.invoker(r.library.filters, a)
	}
	attribute, ok := a.named.remove(r, "attribute")
	fallback, _ := a.named.remove(r, "default")
	if !ok || a.named.len() > 0 {
		panic(errorf("map needs the name of a filter, or attribute= with an optional default="))
	}
	return r.getter(attribute, fallback)
}

func selector(keep, byAttribute bool) *builtin {
	return variadic(func(r *render, v any, a arguments) any {
		return r.generate(func() iterator {
			if !truth(v) {
				return r.iterate(undefined{})
			}
			get, test := identity, identity
			if byAttribute {
				if len(a.positional) == 0 {
					panic(errorf("selectattr and rejectattr need the name of an attribute"))
				}
				get, a.positional = r.getter(a.positional[0], nil), a.positional[1:]
			}
			if len(a.positional) > 0 {
				test = r.invoker(r.library.tests, a)
			}
			return r.iterate(v).where(func(item any) bool { return truth(test(get(item))) == keep })
		})
	})
}

func (next iterator) where(keep func(any) bool) iterator {
	return func() (any, bool) {
		for item := range next.each {
			if keep(item) {
				return item, true
			}
		}
		return nil, false
	}
}

func uniqueFilter(r *render, v any, a []any) any {
	return r.generate(func() iterator {
		key, seen := r.sortKey(a[1], nil, a[0]), &dict{}
		return r.iterate(v).where(func(item any) bool {
			before := seen.len()
			seen.set(r, key(item), nil)
			return seen.len() > before
		})
	})
}

func extreme(beats string) *builtin {
	return define(func(r *render, v any, a []any) any {
		key, next := r.sortKey(a[1], nil, a[0]), r.iterate(v)
		best, ok := next()
		if !ok {
			return absent("the list is empty")
		}
		bestKey := key(best)
		for item := range next.each {
			if k := key(item); r.compare(beats, k, bestKey) {
				best, bestKey = item, k
			}
		}
		return best
	}, "case_sensitive attribute", false, nil)
}

func sortFilter(r *render, v any, a []any) any {
	attributes := a[2:]
	if s, ok := asText(a[2]); ok {
		attributes = r.split(s, ",", -1, false)
	}
	var keys []func(any) any
	for _, attribute := range attributes {
		keys = append(keys, r.sortKey(attribute, nil, a[1]))
	}
	// The key is a tuple even for one attribute, so that equal values never need to be ordered.
	return &list{items: r.sort(r.items(v), func(item any) any {
		parts := make([]any, len(keys))
		for i, key := range keys {
			parts[i] = key(item)
		}
		return &tuple{items: parts}
	}, needInt(a[0], "reverse") != 0)}
}

func dictSortFilter(r *render, v any, a []any) any {
	position := 0
	switch needText(a[1], "by") {
	case "key":
	case "value":
		position = 1
	default:
		panic(errorf(`dictsort sorts by "key" or by "value"`))
	}
	pairs := r.items(&view{needDict(v, "the value of dictsort"), "items"})
	return &list{items: r.sort(pairs, r.sortKey(position, nil, a[0]), needInt(a[2], "reverse") != 0)}
}

func groupFilter(r *render, v any, a []any) any {
	key, label := r.sortKey(a[0], a[1], a[2]), r.getter(a[0], a[1])
	var groups []any
	var members *list
	var current any
	for _, item := range r.sort(r.items(v), key, false) {
		if k := key(item); members == nil || !r.equal(k, current) {
			members, current = &list{}, k
			groups = r.push(groups, &tuple{items: []any{label(item), members}, isGroup: true})
		}
		members.items = r.push(members.items, item)
	}
	return &list{items: groups}
}
