package jinja

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// print writes Python's str(v).
func (r *render) print(v any) {
	switch v := v.(type) {
	case string:
		r.write(v)
	case markup:
		r.write(string(v))
	case undefined:
	default:
		r.writeRepr(v, nil)
	}
}

// text is Python's str(v). It charges for reading the result once.
func (r *render) text(v any) string {
	if s, ok := asText(v); ok {
		r.scan(s)
		return s
	}
	return r.build(func() { r.print(v) })
}

func (r *render) repr(v any) string {
	return r.build(func() { r.writeRepr(v, nil) })
}

// writeRepr writes Python's repr(v). within holds the collections being written.
func (r *render) writeRepr(v any, within []any) {
	switch v := v.(type) {
	case nil:
		r.write("None")
	case bool:
		if v {
			r.write("True")
		} else {
			r.write("False")
		}
	case int:
		var digits [20]byte
		r.write(string(strconv.AppendInt(digits[:0], int64(v), 10)))
	case *big.Int:
		r.write(r.digits(v, 10))
	case hugeNumber:
		r.write(string(v))
	case float64:
		r.write(floatRepr(v))
	case string:
		r.writeQuoted(v)
	case markup:
		r.write("Markup(")
		r.writeQuoted(string(v))
		r.write(")")
	case undefined:
		r.write("Undefined")
	case span:
		r.write(v.String())
	case *loop:
		r.write(fmt.Sprintf("<LoopContext %d/%d>", v.index+1, r.length(v)))
	case *macro:
		r.write("<Macro '" + v.code.name + "'>")
	case *generator:
		panic(errorf(`cannot print a generator: add "| list" or "| join" after the filter that made it`))
	case *function:
		panic(errorf("cannot print the function %q: call it with (), or write [%[1]q] for a key of that name", v.builtin.name))
	default:
		r.enter()
		r.spend(len(within) / 8)
		r.writeCollection(v, within)
		r.leave()
	}
}

func (r *render) writeCollection(v any, within []any) {
	repeated := slices.Contains(within, v)
	within = append(within, v)
	items := func(opening, closing string, count int, item func(int)) {
		r.write(opening)
		for i := 0; i < count && !repeated; i++ {
			if r.spend(1); i > 0 {
				r.write(", ")
			}
			item(i)
		}
		if repeated {
			r.write("...")
		}
		r.write(closing)
	}
	switch v := v.(type) {
	case *list:
		all := v.all()
		items("[", "]", len(all), func(i int) { r.writeRepr(all[i], within) })
	case *tuple:
		closing := ")"
		if len(v.items) == 1 && !repeated {
			closing = ",)"
		}
		items("(", closing, len(v.items), func(i int) { r.writeRepr(v.items[i], within) })
	case *dict:
		all := v.all()
		items("{", "}", len(all), func(i int) {
			r.writeRepr(all[i].key, within)
			r.write(": ")
			r.writeRepr(all[i].value, within)
		})
	case *view:
		all := r.items(v)
		items(typeName(v)+"([", "])", len(all), func(i int) { r.writeRepr(all[i], within) })
	case *namespace:
		r.write("<Namespace ")
		r.writeRepr(v.attributes, within)
		r.write(">")
	default:
		panic(errorf("cannot print a value of type %s", typeName(v)))
	}
}

func (r *render) writeQuoted(s string) {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	r.writeRune(quote)
	r.writeEscaped(s, func(c rune) string {
		switch {
		case c == quote || c == '\\':
			return `\` + string(c)
		case c == '\n':
			return `\n`
		case c == '\r':
			return `\r`
		case c == '\t':
			return `\t`
		case unicode.IsPrint(c):
			return ""
		default:
			return hexEscape(c)
		}
	})
	r.writeRune(quote)
}

// writeEscaped writes s, with escape(c) in place of each character for which that is not empty.
func (r *render) writeEscaped(s string, escape func(rune) string) {
	start := 0
	for i, c := range s {
		if replacement := escape(c); replacement != "" {
			_, width := utf8.DecodeRuneInString(s[i:])
			r.spend(1)
			r.write(s[start:i])
			r.write(replacement)
			start = i + width
		}
	}
	r.write(s[start:])
}
