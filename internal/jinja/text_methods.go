package jinja

import (
	"strings"
	"unicode/utf8"
)

func textMethods() builtins {
	stripper := func(trim func(string, func(rune) bool) string) *builtin {
		return positional(func(r *render, v any, a []any) any { return r.strip(v, a[0], trim) }, "chars", nil)
	}
	remover := func(remove func(s, affix string) string) *builtin {
		return positional(func(r *render, v any, a []any) any {
			return like(v, remove(r.text(v), needText(a[0], "the text to remove")))
		}, "affix")
	}
	padder := func(align rune) *builtin {
		return positional(func(r *render, v any, a []any) any { return r.justify(v, a[0], a[1], align) }, "width fillchar", " ")
	}
	return builtins{
		"strip":        stripper(strings.TrimFunc),
		"lstrip":       stripper(strings.TrimLeftFunc),
		"rstrip":       stripper(strings.TrimRightFunc),
		"removeprefix": remover(strings.TrimPrefix),
		"removesuffix": remover(strings.TrimSuffix),
		"ljust":        padder('<'),
		"rjust":        padder('>'),
		"center":       padder('^'),
		"zfill":        positional(zeroFill, "width"),
		"join":         positional(joinMethod, "iterable"),
		"format":       variadic(formatMethod),
		"replace": positional(func(r *render, v any, a []any) any {
			replacement := needText(r.escapeFor(v, a[1]), "the new text")
			return like(v, r.replace(r.text(v), needText(a[0], "the old text"), replacement, needInt(a[2], "the count")))
		}, "old new count", -1),
	}
}

func (r *render) strip(v, chars any, trim func(string, func(rune) bool) string) any {
	if chars == nil {
		return like(v, trim(r.text(v), isSpace))
	}
	set := needText(chars, "the characters to strip")
	return like(v, trim(r.text(v), func(c rune) bool {
		r.scan(set)
		return strings.ContainsRune(set, c)
	}))
}

func (r *render) justify(v, width, fill any, align rune) any {
	s, filler := r.text(v), needText(r.escapeFor(v, fill), "the fill character")
	if utf8.RuneCountInString(filler) != 1 {
		panic(errorf("the fill must be exactly one character"))
	}
	total := max(0, needInt(width, "the width"))
	margin, left := max(0, total-utf8.RuneCountInString(s)), 0
	switch align {
	case '>':
		left = margin
	case '^':
		left = margin/2 + margin&total&1
	}
	return like(v, r.pad(s, filler, left, margin-left))
}

func (r *render) pad(s, fill string, left, right int) string {
	r.reserveText(len(s) + product(len(fill), max(0, left+right)))
	return strings.Repeat(fill, max(0, left)) + s + strings.Repeat(fill, max(0, right))
}

func zeroFill(r *render, v any, a []any) any {
	s, sign := r.text(v), ""
	zeros := max(0, needInt(a[0], "the width")) - utf8.RuneCountInString(s)
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		sign, s = s[:1], s[1:]
	}
	return like(v, r.concat(sign, r.pad(s, "0", zeros, 0)))
}

func joinMethod(r *render, v any, a []any) any {
	return like(v, r.join(r.iterate(a[0]), r.text(v), func(item any) any {
		needText(r.escapeFor(v, item), "an item to join")
		return r.escapeFor(v, item)
	}))
}

func (r *render) join(next iterator, separator string, convert func(any) any) string {
	return r.build(func() {
		before := ""
		for item := range next.each {
			r.write(before)
			r.print(convert(item))
			before = separator
		}
	})
}

func (r *render) replace(s, old, replacement string, most int) string {
	count := strings.Count(s, old)
	if most >= 0 {
		count = min(count, most)
	}
	r.spend(count / 4)
	r.reserveText(len(s) - count*len(old) + product(count, len(replacement)))
	return strings.Replace(s, old, replacement, count)
}
