package jinja

import "slices"

// arguments are the evaluated arguments of one call. named is nil if there are none.
type arguments struct {
	positional []any
	named      *dict
}

func (c *compiler) arguments(f *frame, exprs []*expr) func(*render) arguments {
	evals := c.exprs(f, exprs)
	count := slices.IndexFunc(exprs, func(e *expr) bool { return e.kind == exprKeyword })
	if count < 0 {
		return func(r *render) arguments { return arguments{positional: r.evalAll(evals)} }
	}
	var names []string
	for _, e := range exprs[count:] {
		names = append(names, e.name)
	}
	return func(r *render) arguments {
		args := arguments{r.evalAll(evals[:count]), &dict{}}
		for i, name := range names {
			switch v := evals[count+i](r); name {
			case "*":
				args.positional = append(args.positional, r.items(v)...)
			case "**":
				r.spreadNamed(args.named, v)
			default:
				args.named.set(r, name, v)
			}
		}
		return args
	}
}

func (r *render) spreadNamed(named *dict, v any) {
	d, ok := v.(*dict)
	if !ok {
		panic(wrongType(v, "the value after **", "a dict"))
	}
	for _, e := range d.all() {
		name := needText(e.key, "the name of an argument")
		if _, repeated := named.get(r, name); repeated {
			panic(errorf("the argument %q is given twice", brief(name)))
		}
		named.set(r, name, e.value)
	}
}

func (c *compiler) call(f *frame, e *expr) evaluator {
	callee, args, at := c.callee(f, e.parts[0]), c.arguments(f, e.parts[1:]), e.at
	return func(r *render) any {
		v, a := callee(r), args(r)
		r.at = at
		switch v := v.(type) {
		case *function:
			return v.builtin.call(r, v.receiver, a)
		case *macro:
			result := v.call(r, a)
			r.at = at
			return result
		default:
			needDefined(v)
			panic(errorf("a value of type %s cannot be called", typeName(v)))
		}
	}
}

// callee compiles what is called, keeping a method's name out of its owner's path.
func (c *compiler) callee(f *frame, e *expr) evaluator {
	if e.kind != exprAttribute {
		return c.expr(f, e)
	}
	owner := c.expr(f, e.parts[0])
	var name any = e.name
	return func(r *render) any { return r.attributeOrItem(owner(r), name) }
}

// apply compiles a filter or a test.
func (c *compiler) apply(f *frame, e *expr, from catalog) evaluator {
	b, problem := from.find(e.name)
	if b == nil {
		panic(syntaxErrorf(e.at, "%s", problem))
	}
	subject, given, at := c.expr(f, e.parts[0]), e.parts[1:], e.at
	c.checkNamedBuiltin(e)
	if bound, ok := b.bindConstants(at, given); ok {
		return func(r *render) any {
			v := subject(r)
			r.at = at
			return b.run(r, v, bound)
		}
	}
	args := c.arguments(f, given)
	return func(r *render) any {
		v, a := subject(r), args(r)
		r.at = at
		return b.call(r, v, a)
	}
}

// checkNamedBuiltin refuses an unknown filter or test that a filter such as map names in a string.
func (c *compiler) checkNamedBuiltin(e *expr) {
	from, position := c.library.tests, 1
	switch e.name {
	case "map":
		from = c.library.filters
	case "select", "reject":
	case "selectattr", "rejectattr":
		position = 2
	default:
		return
	}
	if position >= len(e.parts) {
		return
	}
	if name, ok := e.parts[position].value.(string); ok {
		if b, problem := from.find(name); b == nil {
			panic(syntaxErrorf(e.parts[position].at, "%s", problem))
		}
	}
}
