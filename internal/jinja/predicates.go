package jinja

import (
	"slices"
	"strings"
)

// typeTests are the tests that look at a value alone.
func typeTests() builtins {
	is := func(holds func(any) bool) *builtin {
		return define(func(_ *render, v any, _ []any) any { return holds(v) }, "")
	}
	ofType := func(names ...string) *builtin {
		return is(func(v any) bool { return slices.Contains(names, typeName(v)) })
	}
	return builtins{
		"defined":   is(func(v any) bool { return !isUndefined(v) }),
		"undefined": is(isUndefined),
		"none":      is(func(v any) bool { return v == nil }),
		"true":      is(func(v any) bool { return v == any(true) }),
		"false":     is(func(v any) bool { return v == any(false) }),
		"iterable":  is(isIterable),
		"escaped":   is(isMarkup),
		"boolean":   ofType("bool"),
		"integer":   ofType("int", "oversized int"),
		"float":     ofType("float"),
		"number":    ofType("bool", "int", "oversized int", "float"),
		"string":    ofType("str"),
		"mapping":   ofType("dict"),
		"sequence":  ofType("str", "list", "tuple", "dict", "range", "Undefined"),
		"callable":  ofType("function", "Macro", "LoopContext", "Undefined"),
		"lower":     textPredicate(func(s string) bool { return hasOnlyCase(s, isLower) }),
		"upper":     textPredicate(func(s string) bool { return hasOnlyCase(s, isUpper) }),
	}
}

func valueTests() builtins {
	tests := builtins{
		"odd":         define(func(r *render, v any, _ []any) any { return r.equal(r.modulo(v, 2), 1) }, ""),
		"even":        define(func(r *render, v any, _ []any) any { return r.equal(r.modulo(v, 2), 0) }, ""),
		"divisibleby": define(func(r *render, v any, a []any) any { return r.equal(r.modulo(v, a[0]), 0) }, "num"),
		"in":          define(func(r *render, v any, a []any) any { return r.contains(a[0], v) }, "seq"),
		"sameas":      define(sameAs, "other"),
		"filter":      define(func(r *render, v any, _ []any) any { return r.library.filters.has(r.hash(v)) }, ""),
		"test":        define(func(r *render, v any, _ []any) any { return r.library.tests.has(r.hash(v)) }, ""),
	}
	for _, spellings := range []string{"== eq equalto", "!= ne", "< lt lessthan", "<= le", "> gt greaterthan", ">= ge"} {
		names := strings.Fields(spellings)
		for _, name := range names {
			tests[name] = positional(func(r *render, v any, a []any) any { return r.compare(names[0], v, a[0]) }, "other")
		}
	}
	return tests
}

func (c catalog) has(key any) bool {
	name, _ := key.(string)
	return c.entries[name] != nil || c.refused[name] != ""
}

// sameAs is Python's is. Whether two equal strings or numbers are one object is an accident of CPython.
func sameAs(r *render, v any, a []any) any {
	switch v.(type) {
	case nil, bool, *list, *dict, *namespace, *macro, *generator, *cycler, *loop:
		return v == a[0]
	}
	if typeName(v) != typeName(a[0]) || !r.equal(v, a[0]) {
		return false
	}
	panic(errorf("sameas is not supported for equal values of type %s; use ==", typeName(v)))
}
