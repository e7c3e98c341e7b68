package jinja

import (
	"fmt"
	"math/big"
	"strings"
	"unicode/utf16"
)

// jsonWriter writes JSON as Jinja2 does: with sorted keys, in ASCII, and safe inside HTML.
type jsonWriter struct {
	*render
	indented bool
	indent   string
}

func toJSON(r *render, v any, a []any) any {
	w := jsonWriter{render: r, indented: a[0] != nil}
	if s, ok := asText(a[0]); ok {
		if w.indent = s; strings.ContainsAny(s, "<>&'") || isMarkup(a[0]) {
			panic(errorf("the indent of tojson must be a number or plain whitespace"))
		}
	} else if w.indented {
		w.indent = r.repeat(" ", needInt(a[0], "the indent"))
	}
	return markup(r.build(func() { w.value(v, 0) }))
}

func (w jsonWriter) value(v any, level int) {
	switch v := v.(type) {
	case string, markup:
		w.quoted(w.text(v))
	case *list, *tuple:
		items, _ := asSequence(v)
		w.collection("[", "]", items, level, func(item any) { w.value(item, level+1) })
	case *dict:
		keys := w.sort(w.items(v), identity, false)
		w.collection("{", "}", keys, level, func(key any) {
			name, ok := asText(key)
			if !ok {
				name = w.scalar(key)
			}
			w.quoted(name)
			w.write(": ")
			item, _ := v.get(w.render, key)
			w.value(item, level+1)
		})
	default:
		w.write(w.scalar(v))
	}
}

func (w jsonWriter) scalar(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return fmt.Sprint(v)
	case int, *big.Int, hugeNumber:
		return w.repr(v)
	case float64:
		if isNaN(v) {
			return "NaN"
		}
		return strings.Replace(floatRepr(v), "inf", "Infinity", 1)
	default:
		panic(wrongType(v, "a value for tojson", "one that JSON can hold"))
	}
}

func (w jsonWriter) collection(opening, closing string, items []any, level int, writeItem func(any)) {
	w.enter()
	w.write(opening)
	for i, item := range items {
		if w.spend(1); i > 0 {
			w.write(",")
		}
		if w.indented {
			w.newline(level + 1)
		} else if i > 0 {
			w.write(" ")
		}
		writeItem(item)
	}
	if w.indented && len(items) > 0 {
		w.newline(level)
	}
	w.write(closing)
	w.leave()
}

func (w jsonWriter) newline(level int) {
	w.write("\n")
	w.write(w.repeat(w.indent, level))
}

func (w jsonWriter) quoted(s string) {
	w.write(`"`)
	w.writeEscaped(s, jsonEscape)
	w.write(`"`)
}

func jsonEscape(c rune) string {
	if c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<' && c != '>' && c != '&' && c != '\'' {
		return ""
	}
	if i := strings.IndexRune("\"\\\b\f\n\r\t", c); i >= 0 {
		return `\"\\\b\f\n\r\t`[2*i : 2*i+2]
	}
	if c > 0xffff {
		high, low := utf16.EncodeRune(c)
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	}
	return fmt.Sprintf(`\u%04x`, c)
}
