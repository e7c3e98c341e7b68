package jinja

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	fieldSyntax = regexp.MustCompile(`^\{([^{}.\[!:]*)((?:\.[^{}.\[!:]+|\[[^\]{}]+\])*)(?:!([^{}]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}`)
	stepSyntax  = regexp.MustCompile(`\.[^.\[]+|\[[^\]]+\]`)
)

// braceFormatter is one call of str.format.
type braceFormatter struct {
	args      arguments
	automatic int  // the fields without a number so far
	numbered  bool // a field has had a number
}

func formatMethod(r *render, v any, a arguments) any {
	if isMarkup(v) {
		panic(errorf("formatting into escaped text is not supported; format first, then escape"))
	}
	return (&braceFormatter{args: a}).expand(r, r.text(v))
}

func (b *braceFormatter) expand(r *render, format string) string {
	return r.build(func() {
		for {
			r.spend(1)
			i := strings.IndexAny(format, "{}")
			if i < 0 {
				r.write(format)
				return
			}
			r.write(format[:i])
			format = format[i:]
			if len(format) > 1 && format[1] == format[0] {
				r.write(format[:1])
				format = format[2:]
			} else {
				format = b.field(r, format)
			}
		}
	})
}

// field writes the field that text starts with, and returns the text after it.
func (b *braceFormatter) field(r *render, text string) string {
	m := fieldSyntax.FindStringSubmatch(text)
	if m == nil {
		panic(errorf("the format %q is not valid; double a brace to keep it", brief(text)))
	}
	r.spend(8 + len(m[0]))
	v := b.argument(r, m[1])
	for _, step := range stepSyntax.FindAllString(m[2], -1) {
		var ok bool
		if step[0] == '.' {
			v, ok = r.attribute(v, step[1:])
		} else {
			v, ok = r.item(v, indexOrKey(step[1:len(step)-1]))
		}
		if !ok {
			panic(errorf("the format reads %s, which its value does not have", brief(step)))
		}
	}
	if m[3] != "" {
		v = r.converted(v, m[3])
	}
	r.write(r.formatValue(v, b.expand(r, m[4])))
	return text[len(m[0]):]
}

func (b *braceFormatter) argument(r *render, name string) any {
	i, numbered := indexOrKey(name).(int)
	switch {
	case numbered:
		b.numbered = true
	case name == "":
		i = b.automatic
		b.automatic++
	default:
		if v, ok := b.args.named.get(r, name); ok {
			return v
		}
		panic(errorf("the format needs the argument %q", brief(name)))
	}
	if b.numbered && b.automatic > 0 {
		panic(errorf("a format cannot mix {} with numbered fields"))
	}
	v, ok := itemAt(b.args.positional, i)
	if !ok {
		panic(errorf("there are fewer values than places in the format"))
	}
	return v
}

// indexOrKey is s as an int if it is all digits.
func indexOrKey(s string) any {
	if s != "" && s[0] >= '0' && s[0] <= '9' {
		if n, err := strconv.Atoi(s); err == nil {
			return n
		}
	}
	return s
}
