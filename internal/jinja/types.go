package jinja

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/value"
)

// A value in a render is nil, a bool, an int, a *big.Int too large for an int,
// a float64, a string, or one of the types of this package that typeName lists.
// All of them can be compared with ==, which for a pointer tests identity.

// markup is text marked as safe HTML. Text that is added to it gets escaped.
type markup string

// undefined prints as nothing, and fails in most other uses.
type undefined struct {
	key    any    // the variable, attribute or index that was not found
	owner  string // the type that lacks key, or empty for a variable
	reason string // replaces the two above
}

func absent(reason string) undefined { return undefined{reason: reason} }

// list belongs to one render. It copies its source from the scope on first use,
// one level at a time, so that changing it never changes the scope's value.
type list struct {
	items  []any
	source []value.Value
}

func (l *list) all() []any {
	if l.source != nil {
		l.items = make([]any, len(l.source))
		for i, v := range l.source {
			l.items[i] = adopt(v)
		}
		l.source = nil
	}
	return l.items
}

type tuple struct {
	items   []any
	isGroup bool // made by groupby, so it has the attributes grouper and list
}

func pair(a, b any) *tuple { return &tuple{items: []any{a, b}} }

// span is the result of range().
type span struct{ start, stop, step, length int }

// view is the live result of a dict's keys(), values() or items().
type view struct {
	of   *dict
	kind string
}

// generator is the lazy result of a filter such as map. It can be read once.
type generator struct{ next iterator }

type namespace struct{ attributes *dict }

// function is a global function, or a method with its receiver.
type function struct {
	builtin  *builtin
	receiver any
}

func receiver[T any](v any) T {
	typed, _ := v.(T)
	return typed
}

// adopt converts a value from the scope.
func adopt(v value.Value) any {
	switch typed := v.(type) {
	case nil, bool, string:
		return v
	case value.Number:
		return adoptNumber(string(typed))
	case []value.Value:
		return &list{source: typed}
	case *value.Object:
		return &dict{source: typed}
	default:
		panic(errorf("a variable holds a %T, which is not a JSON value", v))
	}
}

// hugeNumber is an integer from the scope with too many digits to calculate with. It can be printed.
type hugeNumber string

func adoptNumber(text string) any {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		if len(text) > maxIntegerDigits {
			return hugeNumber(text)
		}
		if n, ok := new(big.Int).SetString(text, 10); ok {
			return n
		}
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity, as in Python
	return f
}

// typeName is Python's name for the type of v.
func typeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case hugeNumber:
		return "oversized int"
	case float64:
		return "float"
	case string, markup:
		return "str"
	case *list:
		return "list"
	case *tuple:
		return "tuple"
	case *dict:
		return "dict"
	case span:
		return "range"
	case *view:
		return "dict_" + v.kind
	case undefined:
		return "Undefined"
	case *generator:
		return "generator"
	case *namespace:
		return "Namespace"
	case *loop:
		return "LoopContext"
	case *macro:
		return "Macro"
	case *cycler:
		return "Cycler"
	default:
		return "function"
	}
}

func truth(v any) bool {
	switch v := v.(type) {
	case bool:
		return v
	case nil, undefined:
		return false
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case markup:
		return v != ""
	}
	n, sized := size(v)
	return !sized || n > 0
}

// size is the number of items in a collection other than a string.
func size(v any) (int, bool) {
	switch v := v.(type) {
	case *list:
		return len(v.items) + len(v.source), true
	case *tuple:
		return len(v.items), true
	case *dict:
		return v.len(), true
	case *view:
		return v.of.len(), true
	case span:
		return v.length, true
	case undefined:
		return 0, true
	default:
		return 0, false
	}
}

func (r *render) length(v any) int {
	if s, ok := asText(v); ok {
		r.scan(s)
		return utf8.RuneCountInString(s)
	}
	if l, ok := v.(*loop); ok {
		return l.index + 1 + l.remaining(r)
	}
	n, ok := size(v)
	if !ok {
		panic(errorf("a value of type %s has no length%s", typeName(v), generatorAdvice(v)))
	}
	return n
}

func generatorAdvice(v any) string {
	if _, ok := v.(*generator); ok {
		return `; add "| list" after the filter that made it`
	}
	return ""
}

func asText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case markup:
		return string(v), true
	default:
		return "", false
	}
}

// asSequence returns the items of a list or tuple, without copying them.
func asSequence(v any) ([]any, bool) {
	switch v := v.(type) {
	case *list:
		return v.all(), true
	case *tuple:
		return v.items, true
	default:
		return nil, false
	}
}

func isUndefined(v any) bool {
	_, ok := v.(undefined)
	return ok
}

func needDefined(v any) {
	u, ok := v.(undefined)
	if !ok {
		return
	}
	key := "of type " + typeName(u.key)
	if s, ok := asText(u.key); ok {
		key = strconv.Quote(brief(s))
	} else if n, ok := u.key.(int); ok {
		key = strconv.Itoa(n)
	}
	switch {
	case u.reason != "":
		panic(errorf("the value is undefined: %s", u.reason))
	case u.owner != "":
		panic(errorf("this %s has no attribute or item %s", u.owner, key))
	default:
		panic(errorf("%s is undefined", key))
	}
}

func wrongType(v any, what, wanted string) failure {
	needDefined(v)
	return failure{fmt.Errorf("%s must be %s, not %s%s", what, wanted, typeName(v), generatorAdvice(v))}
}

func needText(v any, what string) string {
	s, ok := asText(v)
	if !ok {
		panic(wrongType(v, what, "a string"))
	}
	return s
}

func needInt(v any, what string) int {
	switch n := number(v).(type) {
	case int:
		return n
	case *big.Int:
		panic(exceededf("%s has a size above 64 bits", what))
	default:
		panic(wrongType(v, what, "an integer"))
	}
}
