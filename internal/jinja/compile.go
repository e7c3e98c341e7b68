package jinja

import "fmt"

type (
	action     func(*render)
	evaluator  func(*render) any
	assignment func(*render, any)
)

type compiler struct {
	library     *library
	globals     []string
	globalIndex map[string]int
	reads       []read
	used        map[*symbol]bool
	assigned    []*symbol // in the order in which they were first set
	blockText   evaluator // what an exprBody stands for
	loops       int       // the loops around the point being compiled
}

// read is one read of a free variable.
type read struct {
	at   int
	name string
	path []string
}

func (c *compiler) root(body []statement) (run action, slots int) {
	c.used = map[*symbol]bool{}
	f := newFrame(nil, &layout{})
	run = c.block(f, body)
	return run, f.function.slots
}

// block compiles body as the whole of the frame f.
func (c *compiler) block(f *frame, body []statement) action {
	f.declare(body, false)
	var actions []action
	for _, s := range f.locals {
		var missing any = undefined{key: s.name}
		first := func(*render) any { return missing }
		if s.inherits {
			first = c.variable(f.parent, f.function.level, s.name)
		}
		actions = append(actions, func(r *render) {
			r.spend(1)
			r.locals.slots[s.slot] = first(r)
		})
	}
	return c.sequence(f, actions, body)
}

func (c *compiler) sequence(f *frame, actions []action, body []statement) action {
	for _, s := range body {
		actions = append(actions, c.statement(f, s))
	}
	if len(actions) == 1 {
		return actions[0]
	}
	return func(r *render) {
		for _, run := range actions {
			run(r)
		}
	}
}

func (c *compiler) statement(f *frame, s statement) action {
	switch s := s.(type) {
	case textStatement:
		return func(r *render) {
			r.at = s.at
			r.spend(1)
			r.write(s.text)
		}
	case printStatement:
		eval := c.charged(f, s.value)
		return func(r *render) { r.print(eval(r)) }
	case setStatement:
		eval := c.charged(f, s.value)
		assign := c.assignment(f, s.target)
		return func(r *render) { assign(r, eval(r)) }
	case ifStatement:
		return c.ifStatement(f, s)
	case forStatement:
		return c.forStatement(f, s)
	case captureStatement:
		return c.captureStatement(f, s)
	case withStatement:
		return c.withStatement(f, s)
	case macroStatement:
		return c.macroStatement(f, s)
	default:
		panic(fmt.Sprintf("%T is not a statement", s))
	}
}

// charged compiles a whole expression, which pays for all its terms at once.
func (c *compiler) charged(f *frame, e *expr) evaluator {
	eval, at, size := c.expr(f, e), e.at, e.size
	return func(r *render) any {
		r.at = at
		r.spend(size)
		return eval(r)
	}
}

func (c *compiler) ifStatement(f *frame, s ifStatement) action {
	conditions, bodies := make([]evaluator, len(s.branches)), make([]action, len(s.branches))
	for i, b := range s.branches {
		if b.condition != nil {
			conditions[i] = c.charged(f, b.condition)
		}
		// What one branch sets is not set in the next.
		before := len(c.assigned)
		bodies[i] = c.sequence(f, nil, b.body)
		set := c.assigned[before:]
		for _, symbol := range set {
			symbol.assigned = false
		}
		defer func() {
			for _, symbol := range set {
				symbol.assigned = true
			}
		}()
	}
	return func(r *render) {
		for i, condition := range conditions {
			if condition == nil || truth(condition(r)) {
				bodies[i](r)
				return
			}
		}
	}
}

func (c *compiler) captureStatement(f *frame, s captureStatement) action {
	inner := f.child()
	body := c.block(inner, s.body)
	c.blockText = func(r *render) any { return r.build(func() { body(r) }) }
	eval := c.charged(inner, s.filter)
	if s.target != nil {
		assign := c.assignment(f, s.target)
		return func(r *render) { assign(r, eval(r)) }
	}
	return func(r *render) { r.write(needText(eval(r), "the result of a filter block")) }
}

func (c *compiler) withStatement(f *frame, s withStatement) action {
	inner := f.child()
	for _, b := range s.bindings {
		inner.parameters(b.target)
	}
	var actions []action
	for _, b := range s.bindings {
		eval, assign := c.charged(f, b.value), c.assignment(inner, b.target)
		actions = append(actions, func(r *render) { assign(r, eval(r)) })
	}
	charge := func(r *render) { r.spend(1) }
	return c.sequence(inner, append(actions, charge, c.block(inner, s.body)), nil)
}

func (c *compiler) assignment(f *frame, target *expr) assignment {
	switch target.kind {
	case exprAttribute:
		owner, name := c.expr(f, target.parts[0]), target.parts[0].name
		var key any = target.name
		return func(r *render, v any) {
			ns, ok := owner(r).(*namespace)
			if !ok {
				panic(errorf("cannot set an attribute of %q, which was not made by namespace()", name))
			}
			ns.attributes.set(r, key, v)
		}
	case exprTuple:
		return c.unpacking(f, target)
	default:
		if target.name == "loop" && c.loops > 0 {
			panic(syntaxErrorf(target.at, `"loop" cannot be assigned to inside a loop`))
		}
		s := f.symbols[target.name]
		if !s.assigned {
			s.assigned, c.assigned = true, append(c.assigned, s)
		}
		return func(r *render, v any) { r.locals.slots[s.slot] = v }
	}
}

func (c *compiler) unpacking(f *frame, target *expr) assignment {
	parts := make([]assignment, len(target.parts))
	for i, part := range target.parts {
		parts[i] = c.assignment(f, part)
	}
	return func(r *render, v any) {
		items := r.items(v)
		if len(items) != len(parts) {
			panic(errorf("cannot unpack %d values into %d names", len(items), len(parts)))
		}
		for i, assign := range parts {
			assign(r, items[i])
		}
	}
}

// variable reads name as f sees it, from code at the given level of macro nesting.
func (c *compiler) variable(f *frame, level int, name string) evaluator {
	s := f.find(name)
	if s == nil {
		i, ok := c.globalIndex[name]
		if !ok {
			i = len(c.globals)
			c.globalIndex[name], c.globals = i, append(c.globals, name)
		}
		return func(r *render) any { return r.global(i) }
	}
	c.used[s] = true
	slot, hops := s.slot, level-s.level
	return func(r *render) any {
		a := r.locals
		for range hops {
			a = a.parent
		}
		return a.slots[slot]
	}
}
