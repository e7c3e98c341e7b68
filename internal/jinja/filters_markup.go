package jinja

import (
	"html"
	"net/url"
	"strings"
)

func markupFilters() builtins {
	escape := func(r *render, v any, _ []any) any { return r.escape(v) }
	return builtins{
		"escape":      define(escape, ""),
		"e":           define(escape, ""),
		"forceescape": define(func(r *render, v any, _ []any) any { return r.escape(r.text(v)) }, ""),
		"safe":        define(func(r *render, v any, _ []any) any { return markup(r.text(v)) }, ""),
		"striptags":   define(stripTags, ""),
		"urlencode":   define(urlEncode, ""),
		"xmlattr":     define(xmlAttributes, "autospace", true),
		"tojson":      define(toJSON, "indent", nil),
	}
}

func isMarkup(v any) bool {
	_, ok := v.(markup)
	return ok
}

// like returns s as markup if model is markup.
func like(model any, s string) any {
	if isMarkup(model) {
		return markup(s)
	}
	return s
}

func allLike(model any, texts []any) []any {
	if isMarkup(model) {
		for i, text := range texts {
			texts[i] = markup(receiver[string](text))
		}
	}
	return texts
}

// escapeFor escapes v if it is about to become part of markup.
func (r *render) escapeFor(target, v any) any {
	if isMarkup(target) {
		return r.escape(v)
	}
	return v
}

func (r *render) escape(v any) markup {
	if safe, ok := v.(markup); ok {
		return safe
	}
	s := r.text(v)
	return markup(r.build(func() {
		r.writeEscaped(s, func(c rune) string {
			if i := strings.IndexRune(`&<>'"`, c); i >= 0 {
				return [...]string{"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"}[i]
			}
			return ""
		})
	}))
}

func stripTags(r *render, v any, _ []any) any {
	s := r.removeBetween(r.removeBetween(r.text(v), "<!--", "-->"), "<", ">")
	s = r.join(r.iterate(&list{items: r.words(s, -1, false)}), " ", identity)
	r.spend(strings.Count(s, "&"))
	return html.UnescapeString(s)
}

func (r *render) removeBetween(s, opening, closing string) string {
	return r.build(func() {
		for start := strings.Index(s, opening); start >= 0; start = strings.Index(s, opening) {
			_, rest, closed := strings.Cut(s[start:], closing)
			if !closed {
				break
			}
			r.spend(1)
			r.write(s[:start])
			s = rest
		}
		r.write(s)
	})
}

func urlEncode(r *render, v any, _ []any) any {
	if _, isText := asText(v); isText || !isIterable(v) {
		return r.quoteURL(v, "%20", "/")
	}
	if d, ok := v.(*dict); ok {
		v = &view{d, "items"}
	}
	return r.join(r.iterate(v), "&", func(item any) any {
		key, value := r.unpackPair(item)
		return r.quoteURL(key, "+", "%2F") + "=" + r.quoteURL(value, "+", "%2F")
	})
}

// quoteURL percent-encodes v. A path and a query differ in how they spell a space and a slash.
func (r *render) quoteURL(v any, space, slash string) string {
	s := r.text(v)
	return r.build(func() {
		r.writeEscaped(s, func(c rune) string {
			switch c {
			case ' ':
				return space
			case '/':
				return slash
			default:
				return url.QueryEscape(string(c))
			}
		})
	})
}

func xmlAttributes(r *render, v any, a []any) any {
	entries := needDict(v, "the value of xmlattr").all()
	return r.build(func() {
		spaced := truth(a[0])
		for _, e := range entries {
			if r.spend(1); e.value == nil || isUndefined(e.value) {
				continue
			}
			if name := needText(e.key, "the name of an attribute"); strings.ContainsAny(name, " \t\n\v\f\r/>=") {
				panic(errorf("%q is not a valid name for an attribute", brief(name)))
			}
			if spaced {
				r.write(" ")
			}
			r.write(string(r.escape(e.key) + `="` + r.escape(e.value) + `"`))
			spaced = true
		}
	})
}

func needDict(v any, what string) *dict {
	d, ok := v.(*dict)
	if !ok {
		panic(wrongType(v, what, "a dict"))
	}
	return d
}
