package jinja

import "strings"

// tuple parses one item, or several with commas and no brackets.
func (p *parser) tuple(item func() *expr) *expr {
	first := item()
	if !p.peek().is(",") {
		return first
	}
	items := []*expr{first}
	for p.accept(",") {
		if t := p.peek(); t.kind == tokenPrintEnd || t.kind == tokenTagEnd || t.is(")") {
			break
		}
		items = append(items, item())
	}
	return newExpr(exprTuple, first.at, "", items...)
}

func (p *parser) expression() *expr {
	p.descend()
	defer p.ascend()
	e := p.or()
	for p.accept("if") {
		parts := []*expr{p.or(), e}
		if p.accept("else") {
			parts = append(parts, p.expression())
		}
		e = newExpr(exprCondition, e.at, "", parts...)
	}
	return e
}

func (p *parser) binary(operand func() *expr, operators ...string) *expr {
	e := operand()
	for p.peek().is(operators...) {
		operator := p.next()
		e = newExpr(exprBinary, operator.at, operator.text, e, operand())
	}
	return e
}

func (p *parser) or() *expr    { return p.binary(p.and, "or") }
func (p *parser) and() *expr   { return p.binary(p.not, "and") }
func (p *parser) sum() *expr   { return p.binary(p.concat, "+", "-") }
func (p *parser) term() *expr  { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() *expr { return p.binary(p.filtered, "**") }

func (p *parser) not() *expr {
	if !p.peek().is("not") {
		return p.comparison()
	}
	p.descend()
	defer p.ascend()
	at := p.next().at
	return newExpr(exprUnary, at, "not", p.not())
}

func (p *parser) comparison() *expr {
	parts := []*expr{p.sum()}
	for {
		t := p.peek()
		switch {
		case t.is("==", "!=", "<", "<=", ">", ">=", "in"):
		case t.is("not") && p.tokens[1].is("in"):
			p.next()
			t.text = "not in"
		case len(parts) == 1:
			return parts[0]
		default:
			return newExpr(exprCompare, parts[0].at, "", parts...)
		}
		p.next()
		parts = append(parts, newExpr(exprOperand, t.at, t.text, p.sum()))
	}
}

func (p *parser) concat() *expr {
	parts := []*expr{p.term()}
	for p.accept("~") {
		parts = append(parts, p.term())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return newExpr(exprConcat, parts[0].at, "", parts...)
}

func (p *parser) filtered() *expr {
	for e := p.signed(); ; {
		switch t := p.peek(); {
		case t.is("|"):
			e = p.filters(e)
		case t.is("is"):
			e = p.test(e)
		case t.is("("):
			e = newExpr(exprCall, t.at, "", p.arguments(e)...)
		default:
			return e
		}
	}
}

func (p *parser) signed() *expr {
	if !p.peek().is("-", "+") {
		return p.postfix(p.primary())
	}
	p.descend()
	defer p.ascend()
	sign := p.next()
	return newExpr(exprUnary, sign.at, sign.text, p.signed())
}

func (p *parser) primary() *expr {
	t := p.peek()
	switch {
	case t.is("true", "True", "false", "False"):
		return constant(p.next().at, t.is("true", "True"))
	case t.is("none", "None"):
		return constant(p.next().at, nil)
	case t.kind == tokenName:
		return newExpr(exprName, p.next().at, t.text)
	case t.kind == tokenNumber:
		return constant(p.next().at, t.value)
	case t.kind == tokenString:
		var text strings.Builder
		for p.peek().kind == tokenString {
			text.WriteString(p.next().text)
		}
		return constant(t.at, text.String())
	case p.accept("("):
		if p.accept(")") {
			return newExpr(exprTuple, t.at, "")
		}
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		var items []*expr
		p.separated("]", func() { items = append(items, p.expression()) })
		return newExpr(exprList, t.at, "", items...)
	case p.accept("{"):
		var parts []*expr
		p.separated("}", func() {
			key := p.expression()
			p.expect(":")
			parts = append(parts, key, p.expression())
		})
		return newExpr(exprDict, t.at, "", parts...)
	default:
		panic(p.unexpected("a value"))
	}
}

// separated parses items with commas between them, and the closing bracket.
func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.peek().is(closer) && !p.accept(",") {
			panic(p.unexpected(`"," or "` + closer + `"`))
		}
	}
}

func (p *parser) postfix(e *expr) *expr {
	for {
		switch t := p.peek(); {
		case p.accept("."):
			if _, ok := p.peek().value.(int); ok {
				e = newExpr(exprItem, t.at, "", e, p.primary())
			} else {
				e = newExpr(exprAttribute, t.at, p.expectKind(tokenName, "a name or an index").text, e)
			}
		case p.accept("["):
			e = p.subscript(e, t.at)
			p.expect("]")
		case t.is("("):
			e = newExpr(exprCall, t.at, "", p.arguments(e)...)
		default:
			return e
		}
	}
}

func (p *parser) subscript(owner *expr, at int) *expr {
	start := constant(at, nil)
	if !p.peek().is(":") {
		start = p.expression()
	}
	if !p.peek().is(":") {
		return newExpr(exprItem, at, "", owner, start)
	}
	bound := func() *expr {
		if p.accept(":") && !p.peek().is(":", "]") {
			return p.expression()
		}
		return constant(at, nil)
	}
	return newExpr(exprSlice, at, "", owner, start, bound(), bound())
}

// arguments returns subject, followed by the bracketed arguments if there are any.
func (p *parser) arguments(subject *expr) []*expr {
	parts := []*expr{subject}
	if !p.accept("(") {
		return parts
	}
	seen := map[string]bool{}
	p.separated(")", func() {
		t := p.peek()
		named := t.kind == tokenName && p.tokens[1].is("=")
		if !named && !t.is("*", "**") {
			if len(seen) > 0 {
				panic(syntaxErrorf(t.at, "an argument without a name must come before the others"))
			}
			parts = append(parts, p.expression())
			return
		}
		if seen[t.text] || seen["**"] {
			panic(syntaxErrorf(t.at, "the argument %q is repeated or out of place", t.text))
		}
		seen[p.next().text] = true
		if named {
			p.next()
		}
		parts = append(parts, newExpr(exprKeyword, t.at, t.text, p.expression()))
	})
	return parts
}

func (p *parser) filters(subject *expr) *expr {
	for p.accept("|") {
		subject = p.filter(subject)
	}
	return subject
}

func (p *parser) filter(subject *expr) *expr {
	name := p.expectKind(tokenName, "the name of a filter")
	return newExpr(exprFilter, name.at, name.text, p.arguments(subject)...)
}

func (p *parser) test(subject *expr) *expr {
	p.expect("is")
	negated := p.accept("not")
	name := p.expectKind(tokenName, "the name of a test")
	var parts []*expr
	switch t := p.peek(); {
	case t.is("is"):
		panic(syntaxErrorf(t.at, "tests cannot be chained; join them with and"))
	case t.kind == tokenName && !t.is("else", "or", "and"), t.kind == tokenString, t.kind == tokenNumber, t.is("[", "{"):
		parts = []*expr{subject, p.postfix(p.primary())}
	default:
		parts = p.arguments(subject)
	}
	e := newExpr(exprTest, name.at, name.text, parts...)
	if negated {
		return newExpr(exprUnary, name.at, "not", e)
	}
	return e
}
