package jinja

import "slices"

const maxParameters = 255

// macroCode is a compiled macro. Its parameters have the first slots.
type macroCode struct {
	name            string
	params          []string
	defaults        []evaluator
	varargs, kwargs *symbol // nil unless the body reads them
	body            action
	slots           int
}

// macro is a macroCode with the variables around its definition.
type macro struct {
	code  *macroCode
	outer *activation
}

func (c *compiler) macroStatement(f *frame, s macroStatement) action {
	assign := c.assignment(f, s.name)
	inner := newFrame(f, &layout{level: f.function.level + 1})
	code := &macroCode{name: s.name.name, params: s.params, defaults: make([]evaluator, len(s.params))}
	for _, name := range s.params {
		inner.parameter(name)
	}
	implicit := func(name string) *symbol {
		if slices.Contains(s.params, name) {
			return nil
		}
		return inner.parameter(name)
	}
	varargs, kwargs := implicit("varargs"), implicit("kwargs")
	for i, e := range s.defaults {
		if e != nil {
			code.defaults[i] = c.charged(inner, e)
			inner.noteReads(e)
		}
	}
	code.body = c.block(inner, s.body)
	code.slots = inner.function.slots
	if c.used[varargs] {
		code.varargs = varargs
	}
	if c.used[kwargs] {
		code.kwargs = kwargs
	}
	return func(r *render) {
		r.spend(1)
		assign(r, &macro{code, r.locals})
	}
}

func (m *macro) call(r *render, args arguments) any {
	code := m.code
	r.enter()
	r.spend(code.slots)
	locals := &activation{slots: make([]any, code.slots), parent: m.outer}
	missing := code.bind(r, locals.slots, args)
	caller := r.locals
	r.locals = locals
	for _, i := range missing {
		if fallback := code.defaults[i]; fallback != nil {
			locals.slots[i] = fallback(r)
		}
	}
	text := r.build(func() { code.body(r) })
	r.locals = caller
	r.leave()
	return text
}

// bind puts the arguments in their slots, and returns the parameters that got none.
func (code *macroCode) bind(r *render, slots []any, args arguments) (missing []int) {
	given := copy(slots[:len(code.params)], args.positional)
	for i := given; i < len(code.params); i++ {
		v, ok := args.named.remove(r, code.params[i])
		if !ok {
			v, missing = undefined{key: code.params[i]}, append(missing, i)
		}
		slots[i] = v
	}
	if code.varargs != nil {
		slots[code.varargs.slot] = &tuple{items: args.positional[given:]}
	} else if len(args.positional) > given {
		panic(errorf("the macro %q takes at most %d arguments, not %d", code.name, given, len(args.positional)))
	}
	if code.kwargs != nil {
		slots[code.kwargs.slot] = args.named.clone(r)
	} else if extra := args.named.all(); len(extra) > 0 {
		panic(errorf("the macro %q has no further argument %q", code.name, brief(r.text(extra[0].key))))
	}
	return missing
}
