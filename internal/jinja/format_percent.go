package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var percentSyntax = regexp.MustCompile(`^(\([^()]*\))?([-+ #0]*)(\*|\d{0,12})(\.\*|\.\d{0,12})?[hlL]?([sradiuoxXeEfFgGc])`)

// percentFormatter hands out the values on the right of a %.
type percentFormatter struct {
	operand any
	unused  []any
}

func (r *render) percentFormat(format, operand any) any {
	if isMarkup(format) {
		panic(errorf("formatting into escaped text is not supported; format first, then escape"))
	}
	p := percentFormatter{operand, []any{operand}}
	if t, ok := operand.(*tuple); ok {
		p.unused = t.items
	}
	rest := r.text(format)
	text := r.build(func() {
		for {
			literal, after, found := strings.Cut(rest, "%")
			if r.write(literal); !found {
				return
			}
			rest = p.convert(r, after)
		}
	})
	switch operand.(type) {
	case *dict, *list, span, undefined:
		// Python takes anything with keys or indexes for a mapping, which need not be used.
	default:
		if len(p.unused) > 0 {
			panic(errorf("there are more values than places in the format"))
		}
	}
	return text
}

func (p *percentFormatter) next() any {
	if len(p.unused) == 0 {
		panic(errorf("there are fewer values than places in the format"))
	}
	v := p.unused[0]
	p.unused = p.unused[1:]
	return v
}

func (p *percentFormatter) size(text string) int {
	if text == "*" {
		return sliceIndex(p.next())
	}
	n, _ := strconv.Atoi(text) // no digits mean zero
	return n
}

// convert writes the conversion that text starts with, and returns the text after it.
func (p *percentFormatter) convert(r *render, text string) string {
	if rest, ok := strings.CutPrefix(text, "%"); ok {
		r.spend(1)
		r.write("%")
		return rest
	}
	m := percentSyntax.FindStringSubmatch(text)
	if m == nil {
		panic(errorf("the format %q is not valid; write %%%% for a percent sign", "%"+brief(text)))
	}
	r.spend(8 + len(m[0]))
	if m[1] != "" {
		key := m[1][1 : len(m[1])-1]
		v, ok := r.item(p.operand, key)
		if !ok {
			panic(errorf("the format needs a dict with the key %q", brief(key)))
		}
		p.unused = []any{v}
	}
	s := p.spec(m[2], m[3], m[4], m[5])
	r.write(r.percentValue(p.next(), s))
	return text[len(m[0]):]
}

func (p *percentFormatter) spec(flags, width, precision, verb string) spec {
	s := spec{align: ">", alternate: strings.Contains(flags, "#"), width: p.size(width), precision: -1, verb: verb}
	if precision != "" {
		s.precision = max(0, p.size(precision[1:]))
	}
	if strings.Contains(flags, "+") {
		s.sign = "+"
	} else if strings.Contains(flags, " ") {
		s.sign = " "
	}
	if s.width < 0 || strings.Contains(flags, "-") {
		s.align, s.width = "<", max(s.width, -s.width)
	} else if strings.Contains(flags, "0") && !strings.ContainsAny(verb, "srac") {
		s.align, s.fill = "=", "0"
	}
	return s
}

func (r *render) percentValue(v any, s spec) string {
	switch s.verb {
	case "s", "r", "a":
		return r.formatText(r.converted(v, s.verb), s)
	case "c":
		if code, ok := number(v).(int); ok && code >= 0 && code <= utf8.MaxRune && utf8.ValidRune(rune(code)) {
			v = string(rune(code))
		}
		if text, ok := asText(v); ok && utf8.RuneCountInString(text) == 1 {
			return r.align("", text, s)
		}
		panic(errorf("%%c needs one character or its code"))
	case "d", "i", "u":
		if f, ok := v.(float64); ok {
			v = truncate(f)
		}
	case "o", "x", "X":
	default:
		return r.formatFloat(toFloat(v), s)
	}
	n := number(v)
	if n == nil || isFloat(n) {
		panic(wrongType(v, "the value for %"+s.verb, "an integer"))
	}
	s.minDigits = s.precision
	return r.formatInteger(widen(n), s)
}

// converted is Python's str, repr or ascii of v, by first letter.
func (r *render) converted(v any, conversion string) string {
	switch conversion {
	case "s":
		return r.text(v)
	case "r":
		return r.repr(v)
	case "a":
		return r.build(func() {
			r.writeEscaped(r.repr(v), func(c rune) string {
				if c < utf8.RuneSelf {
					return ""
				}
				return hexEscape(c)
			})
		})
	default:
		panic(errorf("no conversion !%s; there are !s, !r and !a", brief(conversion)))
	}
}
