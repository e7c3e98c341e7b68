package jinja

import (
	"slices"
	"strconv"
)

type parser struct {
	tokens  []token
	nesting int
}

func parse(tokens []token) []statement {
	body, _ := (&parser{tokens: tokens}).statements(token{})
	return body
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is reports whether t is one of the given operators or words.
func (t token) is(texts ...string) bool {
	return (t.kind == tokenOperator || t.kind == tokenName) && slices.Contains(texts, t.text)
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.unexpected(strconv.Quote(text)))
	}
}

func (p *parser) expectKind(kind tokenKind, description string) token {
	if p.peek().kind != kind {
		panic(p.unexpected(description))
	}
	return p.next()
}

func (p *parser) endOfTag() { p.expectKind(tokenTagEnd, `"%}"`) }

func (p *parser) unexpected(wanted string) rejection {
	return syntaxErrorf(p.peek().at, "expected %s, found %q", wanted, brief(p.peek().text))
}

func (p *parser) descend() {
	if p.nesting++; p.nesting > maxNesting {
		panic(syntaxErrorf(p.peek().at, "brackets and blocks are nested more than %d deep", maxNesting))
	}
}

func (p *parser) ascend() { p.nesting-- }

// block parses the rest of opener's tag and its body, up to and including the
// name of one of ends. The last of ends is the tag that closes the block.
func (p *parser) block(opener token, ends ...string) ([]statement, token) {
	p.descend()
	defer p.ascend()
	p.accept(":")
	p.endOfTag()
	return p.statements(opener, ends...)
}

func (p *parser) statements(opener token, ends ...string) (body []statement, end token) {
	for {
		switch t := p.next(); t.kind {
		case tokenText:
			body = append(body, textStatement{t.at, t.text})
		case tokenPrintStart:
			body = append(body, printStatement{p.tuple(p.expression)})
			p.expectKind(tokenPrintEnd, `"}}"`)
		case tokenTagStart:
			tag := p.expectKind(tokenName, "the name of a tag")
			if tag.is(ends...) {
				return body, tag
			}
			body = append(body, p.statement(tag, opener, ends))
			p.endOfTag()
		default:
			if len(ends) > 0 {
				panic(syntaxErrorf(opener.at, "this %q has no {%% %s %%}", opener.text, ends[len(ends)-1]))
			}
			return body, t
		}
	}
}

func (p *parser) statement(tag, opener token, ends []string) statement {
	switch tag.text {
	case "if":
		return p.ifStatement(tag)
	case "for":
		return p.forStatement(tag)
	case "set":
		return p.setStatement(tag)
	case "with":
		return p.withStatement(tag)
	case "macro":
		return p.macroStatement(tag)
	case "filter":
		filter := p.filters(p.filter(newExpr(exprBody, tag.at, "")))
		body, _ := p.block(tag, "endfilter")
		return captureStatement{filter: filter, body: body}
	default:
		panic(unknownTag(tag, opener, ends))
	}
}

func unknownTag(tag, opener token, ends []string) rejection {
	advice := ""
	switch tag.text {
	case "include", "import", "from", "extends", "block":
		advice = "a template stands alone and reads no files"
	case "call":
		advice = "capture the text with {% set body %}...{% endset %} and pass it to the macro"
	case "autoescape":
		advice = "use the escape filter"
	case "print":
		advice = "use {{ ... }}"
	case "do":
		advice = "use {% set _ = ... %}"
	case "break", "continue":
		advice = "filter the loop with {% for item in items if ... %}"
	case "elif", "else", "endif", "endfor", "endset", "endwith", "endmacro", "endfilter", "endraw":
		if len(ends) == 0 {
			return syntaxErrorf(tag.at, "unexpected %q: no block is open", tag.text)
		}
		return syntaxErrorf(tag.at, "unexpected %q: the open %q needs {%% %s %%}", tag.text, opener.text, ends[len(ends)-1])
	default:
		known := append([]string{"if", "for", "set", "with", "macro", "filter", "raw"}, ends...)
		return syntaxErrorf(tag.at, "no tag %q%s", brief(tag.text), suggestion(tag.text, known))
	}
	return syntaxErrorf(tag.at, "the tag %q is not supported: %s", tag.text, advice)
}

func (p *parser) ifStatement(tag token) statement {
	var s ifStatement
	for end := tag; !end.is("endif"); {
		var b branch
		if end.is("else") {
			b.body, end = p.block(tag, "endif")
		} else {
			b.condition = p.tuple(p.or)
			b.body, end = p.block(tag, "elif", "else", "endif")
		}
		s.branches = append(s.branches, b)
	}
	return s
}

func (p *parser) forStatement(tag token) statement {
	s := forStatement{target: p.tuple(p.target)}
	p.expect("in")
	s.items = p.tuple(p.or)
	if p.accept("if") {
		s.condition = p.expression()
	}
	if p.peek().is("recursive") {
		panic(syntaxErrorf(p.peek().at, "recursive loops are not supported: use a macro that calls itself"))
	}
	var end token
	if s.body, end = p.block(tag, "else", "endfor"); end.is("else") {
		s.otherwise, _ = p.block(tag, "endfor")
	}
	return s
}

func (p *parser) setStatement(tag token) statement {
	target := p.tuple(func() *expr {
		e := p.target()
		if e.kind == exprName && p.accept(".") {
			return newExpr(exprAttribute, e.at, p.expectKind(tokenName, "a name").text, e)
		}
		return e
	})
	if p.accept("=") {
		return setStatement{target, p.tuple(p.expression)}
	}
	if !p.peek().is("|", ":") && p.peek().kind != tokenTagEnd {
		panic(p.unexpected(`"="`))
	}
	filter := p.filters(newExpr(exprBody, tag.at, ""))
	body, _ := p.block(tag, "endset")
	return captureStatement{target, filter, body}
}

func (p *parser) withStatement(tag token) statement {
	var s withStatement
	for p.peek().kind != tokenTagEnd {
		if len(s.bindings) > 0 {
			p.expect(",")
		}
		target := p.tuple(p.target)
		p.expect("=")
		s.bindings = append(s.bindings, setStatement{target, p.expression()})
	}
	s.body, _ = p.block(tag, "endwith")
	return s
}

func (p *parser) macroStatement(tag token) statement {
	name := p.expectKind(tokenName, "the macro's name")
	s := macroStatement{name: newExpr(exprName, name.at, name.text)}
	p.expect("(")
	for !p.accept(")") {
		if len(s.params) > 0 {
			p.expect(",")
		}
		param := p.expectKind(tokenName, "the name of a parameter")
		if len(s.params) == maxParameters {
			panic(syntaxErrorf(param.at, "a macro takes at most %d parameters", maxParameters))
		}
		if slices.Contains(s.params, param.text) {
			panic(syntaxErrorf(param.at, "the parameter %q is named twice", param.text))
		}
		var fallback *expr
		if p.accept("=") {
			fallback = p.expression()
		} else if n := len(s.defaults); n > 0 && s.defaults[n-1] != nil {
			panic(syntaxErrorf(param.at, "%q needs a default, because the parameter before it has one", param.text))
		}
		s.params, s.defaults = append(s.params, param.text), append(s.defaults, fallback)
	}
	s.body, _ = p.block(tag, "endmacro")
	return s
}

// target parses a name, or a bracketed tuple of them, that a value is assigned to.
func (p *parser) target() *expr {
	e := p.primary()
	checkTarget(e)
	return e
}

func checkTarget(e *expr) {
	if e.kind != exprName && e.kind != exprTuple {
		panic(syntaxErrorf(e.at, "only a name can be assigned to"))
	}
	for _, part := range e.parts {
		checkTarget(part)
	}
}
