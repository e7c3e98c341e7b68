package jinja

func (c *compiler) forStatement(f *frame, s forStatement) action {
	items, keep := c.charged(f, s.items), c.loopCondition(f, s)
	inner := f.child()
	state := inner.parameter("loop")
	inner.parameters(s.target)
	c.loops++
	assign, body, otherwise := c.assignment(inner, s.target), c.block(inner, s.body), c.block(f.child(), s.otherwise)
	c.loops--
	at := s.target.at
	return func(r *render) {
		l := &loop{source: r.iterate(items(r)), index: -1}
		if keep != nil {
			l.source = keep(r, l.source)
		}
		for r.at = at; l.advance(); r.at = at {
			r.locals.slots[state.slot] = l
			assign(r, l.current)
			body(r)
		}
		if l.index < 0 {
			otherwise(r)
		}
	}
}

// loopCondition compiles the if of a loop. It has variables of its own, because
// loop.last and loop.length run it ahead of the body.
func (c *compiler) loopCondition(f *frame, s forStatement) func(*render, iterator) iterator {
	if s.condition == nil {
		return nil
	}
	inner := f.child()
	inner.parameters(s.target)
	assign, condition := c.assignment(inner, s.target), c.charged(inner, s.condition)
	unpacks := s.target.kind == exprTuple
	return func(r *render, next iterator) iterator {
		locals := r.locals
		return func() (any, bool) {
			r.enter()
			caller := r.locals
			r.locals = locals
			v, ok := next()
			for ; ok; v, ok = next() {
				if unpacks {
					v = &tuple{items: r.items(v)}
				}
				if assign(r, v); truth(condition(r)) {
					break
				}
			}
			r.locals = caller
			r.leave()
			return v, ok
		}
	}
}

// loop is the value of the variable loop.
type loop struct {
	source            iterator
	ahead             []any // items taken from source that the body has not had yet
	index             int
	previous, current any
	lastChanged       *tuple
}

func (l *loop) advance() bool {
	var v any
	if len(l.ahead) > 0 {
		v, l.ahead = l.ahead[0], l.ahead[1:]
	} else if next, ok := l.source(); ok {
		v = next
	} else {
		return false
	}
	l.previous, l.current = l.current, v
	l.index++
	return true
}

func (l *loop) hasNext() bool {
	if len(l.ahead) == 0 {
		if v, ok := l.source(); ok {
			l.ahead = append(l.ahead, v)
		}
	}
	return len(l.ahead) > 0
}

func (l *loop) remaining(r *render) int {
	for v, ok := l.source(); ok; v, ok = l.source() {
		l.ahead = r.push(l.ahead, v)
	}
	return len(l.ahead)
}

func (l *loop) attribute(r *render, name string) (any, bool) {
	switch name {
	case "index":
		return l.index + 1, true
	case "index0":
		return l.index, true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.hasNext(), true
	case "length":
		return l.index + 1 + l.remaining(r), true
	case "revindex":
		return l.remaining(r) + 1, true
	case "revindex0":
		return l.remaining(r), true
	case "depth":
		return 1, true
	case "depth0":
		return 0, true
	case "previtem":
		return l.previous, l.index > 0
	case "nextitem":
		if l.hasNext() {
			return l.ahead[0], true
		}
	}
	return nil, false
}

func loopMethods() builtins {
	return builtins{
		"cycle": variadic(func(_ *render, v any, a arguments) any {
			if len(a.positional) == 0 || a.named.len() > 0 {
				panic(errorf("loop.cycle needs the values to cycle through"))
			}
			return a.positional[receiver[*loop](v).index%len(a.positional)]
		}),
		"changed": variadic(func(r *render, v any, a arguments) any {
			l, now := receiver[*loop](v), &tuple{items: a.positional}
			if l.lastChanged != nil && r.equal(l.lastChanged, now) {
				return false
			}
			l.lastChanged = now
			return true
		}),
	}
}
