package jinja

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// standard is never changed once it is built.
var standard = newLibrary()

// library holds everything that a template can call.
type library struct {
	filters, tests catalog
	functions      builtins
	methods        map[string]builtins // by the name of the receiver's type
}

type builtins map[string]*builtin

func newLibrary() *library {
	return &library{
		filters: catalog{
			kind:    "filter",
			entries: named(textFilters(), markupFilters(), numberFilters(), listFilters(), selectionFilters()),
			refused: map[string]string{
				"random": "a template always gives the same result",
				"pprint": "use tojson(indent=2)",
				"urlize": "write the link out",
			},
		},
		tests:     catalog{kind: "test", entries: named(typeTests(), valueTests())},
		functions: named(globalFunctions()),
		methods: map[string]builtins{
			"str":         named(textMethods(), searchMethods(), caseMethods()),
			"list":        named(sequenceMethods(), listMethods()),
			"tuple":       named(sequenceMethods()),
			"dict":        named(dictMethods()),
			"LoopContext": named(loopMethods()),
			"Cycler":      named(cyclerMethods()),
		},
	}
}

// named merges groups, and tells each builtin its name.
func named(groups ...builtins) builtins {
	all := builtins{}
	for _, group := range groups {
		for name, b := range group {
			b.name, all[name] = name, b
		}
	}
	return all
}

// catalog is the filters or the tests.
type catalog struct {
	kind    string
	entries builtins
	refused map[string]string // Jinja2's that are left out, with the reason
}

func (c catalog) find(name string) (b *builtin, problem string) {
	if b, ok := c.entries[name]; ok {
		return b, ""
	}
	if reason, ok := c.refused[name]; ok {
		return nil, fmt.Sprintf("the %s %q is not supported: %s", c.kind, name, reason)
	}
	return nil, fmt.Sprintf("no %s %q%s", c.kind, brief(name), suggestion(name, slices.Sorted(maps.Keys(c.entries))))
}

func (c catalog) need(name any) *builtin {
	b, problem := c.find(needText(name, "the name of a "+c.kind))
	if b == nil {
		panic(errorf("%s", problem))
	}
	return b
}

// routine is the body of a builtin. v is the subject of a filter or test, or the
// receiver of a method. a holds a value for each parameter, and must not be changed.
type routine func(r *render, v any, a []any) any

// builtin is a filter, test, method or global function.
type builtin struct {
	name     string
	params   []string
	defaults []any // of the last parameters
	run      routine
	variadic bool // run gets the arguments as they were given, as its only one
	unnamed  bool // arguments cannot be passed by name
}

// omitted is the default of a parameter for which None means something else.
type omitted struct{}

// define makes a builtin from the names of its parameters and the defaults of the last ones.
func define(run routine, params string, defaults ...any) *builtin {
	return &builtin{params: strings.Fields(params), defaults: defaults, run: run}
}

// positional is define for a builtin that takes no argument by name.
func positional(run routine, params string, defaults ...any) *builtin {
	b := define(run, params, defaults...)
	b.unnamed = true
	return b
}

func variadic(run func(r *render, v any, a arguments) any) *builtin {
	return &builtin{variadic: true, run: func(r *render, v any, a []any) any {
		args, _ := a[0].(arguments)
		return run(r, v, args)
	}}
}

func (b *builtin) call(r *render, v any, args arguments) any {
	if b.variadic {
		return b.run(r, v, []any{args})
	}
	bound, err := b.bind(args.positional, args.named.all())
	if err != nil {
		panic(failure{err})
	}
	return b.run(r, v, bound)
}

func (b *builtin) bind(given []any, byName []entry) ([]any, error) {
	switch {
	case len(given) > len(b.params):
		return nil, fmt.Errorf("%s takes at most %d arguments, not %d", b.name, len(b.params), len(given))
	case len(byName) > 0 && b.unnamed:
		return nil, fmt.Errorf("%s takes no arguments by name", b.name)
	case len(byName) == 0 && len(given) == len(b.params):
		return given, nil
	}
	bound := make([]any, len(b.params))
	copy(bound, given)
	required := len(b.params) - len(b.defaults)
	for i := len(given); i < len(bound); i++ {
		if bound[i] = (omitted{}); i >= required {
			bound[i] = b.defaults[i-required]
		}
	}
	for _, e := range byName {
		name, _ := asText(e.key)
		switch i := slices.Index(b.params, name); {
		case i < 0:
			return nil, fmt.Errorf("%s has no argument %q%s", b.name, brief(name), suggestion(name, b.params))
		case i < len(given):
			return nil, fmt.Errorf("%s is given the argument %q twice", b.name, name)
		default:
			bound[i] = e.value
		}
	}
	if i := slices.Index(bound[:required], any(omitted{})); i >= 0 {
		return nil, fmt.Errorf("%s needs the argument %q", b.name, b.params[i])
	}
	return bound, nil
}

// bindConstants binds the arguments once and for all, if they are literals. It rejects those that do not fit.
func (b *builtin) bindConstants(at int, exprs []*expr) ([]any, bool) {
	if b.variadic {
		return nil, false
	}
	var given []any
	var byName []entry
	for _, e := range exprs {
		switch {
		case e.kind == exprConstant:
			given = append(given, e.value)
		case e.kind == exprKeyword && e.parts[0].kind == exprConstant:
			byName = append(byName, entry{key: e.name, value: e.parts[0].value})
		default:
			return nil, false
		}
	}
	bound, err := b.bind(given, byName)
	if err != nil {
		panic(syntaxErrorf(at, "%v", err))
	}
	return bound, true
}
