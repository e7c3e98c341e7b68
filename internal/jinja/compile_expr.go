package jinja

import (
	"slices"
	"strconv"
)

func (c *compiler) exprs(f *frame, exprs []*expr) []evaluator {
	evals := make([]evaluator, len(exprs))
	for i, e := range exprs {
		evals[i] = c.expr(f, e)
	}
	return evals
}

func (r *render) evalAll(evals []evaluator) []any {
	values := make([]any, len(evals))
	for i, eval := range evals {
		values[i] = eval(r)
	}
	return values
}

func (c *compiler) expr(f *frame, e *expr) evaluator {
	switch e.kind {
	case exprConstant:
		v := e.value
		return func(*render) any { return v }
	case exprName, exprAttribute, exprItem:
		return c.access(f, e, nil)
	case exprList, exprTuple, exprDict:
		return c.collection(f, e)
	case exprSlice:
		parts := c.exprs(f, e.parts)
		return func(r *render) any { return r.slice(parts[0](r), parts[1](r), parts[2](r), parts[3](r)) }
	case exprCall:
		return c.call(f, e)
	case exprFilter:
		return c.apply(f, e, c.library.filters)
	case exprTest:
		return c.apply(f, e, c.library.tests)
	case exprUnary:
		return c.unary(f, e)
	case exprBinary:
		return c.binary(f, e)
	case exprConcat:
		parts := c.exprs(f, e.parts)
		return func(r *render) any {
			var few [8]any
			values := few[:0]
			for _, part := range parts {
				values = append(values, part(r))
			}
			return r.build(func() {
				for _, v := range values {
					r.print(v)
				}
			})
		}
	case exprCompare:
		return c.comparison(f, e)
	case exprCondition:
		return c.condition(f, e)
	case exprBody:
		return c.blockText
	default:
		return c.expr(f, e.parts[0])
	}
}

// access compiles a name, attribute or item. path holds the constant steps that follow it.
func (c *compiler) access(f *frame, e *expr, path []string) evaluator {
	at := e.at
	switch e.kind {
	case exprName:
		if f.isFree(e.name) {
			c.noteFree(f, e, path)
		}
		return c.variable(f, f.function.level, e.name)
	case exprAttribute:
		owner := c.access(f, e.parts[0], slices.Concat([]string{e.name}, path))
		var name any = e.name
		return func(r *render) any {
			v := owner(r)
			r.at = at
			return r.attributeOrItem(v, name)
		}
	case exprItem:
		owner, key := c.access(f, e.parts[0], extendPath(e.parts[1], path)), c.expr(f, e.parts[1])
		return func(r *render) any {
			v, k := owner(r), key(r)
			r.at = at
			return r.itemOrAttribute(v, k)
		}
	default:
		return c.expr(f, e)
	}
}

func extendPath(key *expr, path []string) []string {
	switch step := key.value.(type) {
	case string:
		return slices.Concat([]string{step}, path)
	case int:
		return slices.Concat([]string{strconv.Itoa(step)}, path)
	default:
		return nil
	}
}

func (c *compiler) noteFree(f *frame, e *expr, path []string) {
	switch {
	case e.name == "lipsum":
		panic(syntaxErrorf(e.at, "lipsum is not supported: a template always gives the same result"))
	case e.name == "self", e.name == "caller" && f.function.level > 0:
		panic(syntaxErrorf(e.at, "%q is not supported, because the tags block and call are not", e.name))
	case c.library.functions[e.name] == nil:
		c.reads = append(c.reads, read{e.at, e.name, path})
	}
}

func (c *compiler) collection(f *frame, e *expr) evaluator {
	parts, kind := c.exprs(f, e.parts), e.kind
	return func(r *render) any {
		values := r.evalAll(parts)
		switch kind {
		case exprList:
			return &list{items: values}
		case exprTuple:
			return &tuple{items: values}
		default:
			d := &dict{}
			for pair := range slices.Chunk(values, 2) {
				d.set(r, pair[0], pair[1])
			}
			return d
		}
	}
}

func (c *compiler) unary(f *frame, e *expr) evaluator {
	operand, operator := c.expr(f, e.parts[0]), e.name
	if operator == "not" {
		return func(r *render) any { return !truth(operand(r)) }
	}
	return func(r *render) any { return r.sign(operator, operand(r)) }
}

func (c *compiler) binary(f *frame, e *expr) evaluator {
	left, right, at := c.expr(f, e.parts[0]), c.expr(f, e.parts[1]), e.at
	if e.name == "and" || e.name == "or" {
		decisive := e.name == "or"
		return func(r *render) any {
			if v := left(r); truth(v) == decisive {
				return v
			}
			return right(r)
		}
	}
	operate := binaryOperator(e.name)
	if e.name == "**" && e.parts[0].isConstant() && !e.parts[1].isConstant() {
		operate = (*render).powerOfConstant
	}
	return func(r *render) any {
		a, b := left(r), right(r)
		r.at = at
		return operate(r, a, b)
	}
}

func (c *compiler) comparison(f *frame, e *expr) evaluator {
	operands := c.exprs(f, e.parts)
	var operators []string
	for _, part := range e.parts[1:] {
		operators = append(operators, part.name)
	}
	return func(r *render) any {
		left := operands[0](r)
		for i, operator := range operators {
			right := operands[i+1](r)
			if !r.compare(operator, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (c *compiler) condition(f *frame, e *expr) evaluator {
	parts := append(c.exprs(f, e.parts), func(*render) any { return absent("an inline if has no else") })
	return func(r *render) any {
		if truth(parts[0](r)) {
			return parts[1](r)
		}
		return parts[2](r)
	}
}
