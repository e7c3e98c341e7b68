package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// isSpace is Python's idea of whitespace, which includes the four ASCII separators.
func isSpace(c rune) bool { return unicode.IsSpace(c) || c >= 0x1c && c <= 0x1f }

func isUpper(c rune) bool { return unicode.IsUpper(c) || unicode.Is(unicode.Other_Uppercase, c) }
func isLower(c rune) bool { return unicode.IsLower(c) || unicode.Is(unicode.Other_Lowercase, c) }
func isCased(c rune) bool { return isLower(c) || isUpper(c) || unicode.IsTitle(c) }

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) }
func isWordPart(c rune) bool     { return c == '_' || isAlphanumeric(c) }

// shiftASCII flips the case of the 26 letters from first on. It reports false if s is not ASCII.
func (r *render) shiftASCII(s string, first byte) (shifted string, ok bool) {
	start := len(r.out)
	r.reserveText(len(s))
	r.out = append(r.out, s...)
	text, seen := r.out[start:], byte(0)
	for i, c := range text {
		if seen |= c; c-first < 26 {
			text[i] = c ^ 0x20
		}
	}
	if r.out = r.out[:start]; seen >= utf8.RuneSelf {
		return "", false
	}
	return string(text), true
}

func (r *render) recase(s string, caser cases.Caser) string {
	r.spend(4 + len(s)/4)
	s = caser.String(s)
	r.reserveText(len(s))
	return s
}

func (r *render) upper(s string) string {
	if shifted, ok := r.shiftASCII(s, 'a'); ok {
		return shifted
	}
	return r.recase(s, cases.Upper(language.Und))
}

func (r *render) lower(s string) string {
	if shifted, ok := r.shiftASCII(s, 'A'); ok {
		return shifted
	}
	return r.recase(s, cases.Lower(language.Und))
}

func (r *render) capitalize(s string) string {
	first := s[:byteOffset(s, 1)]
	if len(first) <= 1 {
		return r.concat(r.upper(first), r.lower(s)[len(first):])
	}
	return r.concat(r.recase(first, cases.Title(language.Und)), r.lower(s)[len(r.lower(first)):])
}

// mapRuns applies change to each run of characters for which inside holds.
func (r *render) mapRuns(s string, inside func(rune) bool, change func(string) string) string {
	return r.build(func() {
		for s != "" {
			r.spend(2)
			run := strings.TrimLeftFunc(s, func(c rune) bool { return !inside(c) })
			rest := strings.TrimLeftFunc(run, inside)
			r.write(s[:len(s)-len(run)])
			r.write(change(run[:len(run)-len(rest)]))
			s = rest
		}
	})
}

func (r *render) swapCase(s string) string {
	lowered := r.lower(s) // of the whole, because a sigma's lower case depends on its neighbours
	return r.build(func() {
		for _, c := range s {
			r.spend(1)
			width := min(len(r.lower(string(c))), len(lowered))
			switch {
			case isUpper(c):
				r.write(lowered[:width])
			case isLower(c):
				r.write(r.upper(string(c)))
			default:
				r.writeRune(c)
			}
			lowered = lowered[width:]
		}
	})
}

// hasOnlyCase reports whether s has cased characters, and all of them pass is.
func hasOnlyCase(s string, is func(rune) bool) bool {
	return strings.ContainsFunc(s, is) && !strings.ContainsFunc(s, func(c rune) bool { return isCased(c) && !is(c) })
}

func isTitled(s string) bool {
	inWord := false
	for _, c := range s {
		if isCased(c) && isLower(c) != inWord {
			return false
		}
		inWord = isCased(c)
	}
	return strings.ContainsFunc(s, isCased)
}

// isDigit is Python's str.isdigit, as far as Go's tables can tell.
func isDigit(c rune) bool {
	if unicode.Is(unicode.No, c) {
		panic(errorf("isdigit is not supported for %q; use isdecimal", c))
	}
	return unicode.IsDigit(c)
}

// textMapping makes a filter or method that turns text into text.
func textMapping(change func(*render, string) string) *builtin {
	return define(func(r *render, v any, _ []any) any { return like(v, change(r, r.text(v))) }, "")
}

func textPredicate(holds func(string) bool) *builtin {
	return define(func(r *render, v any, _ []any) any {
		s := r.text(v)
		r.spend(len(s) / 4)
		return holds(s)
	}, "")
}

func caseMethods() builtins {
	all := func(is func(rune) bool, whenEmpty bool) *builtin {
		return textPredicate(func(s string) bool {
			return (whenEmpty || s != "") && strings.TrimLeftFunc(s, is) == ""
		})
	}
	return builtins{
		"upper":       textMapping((*render).upper),
		"lower":       textMapping((*render).lower),
		"capitalize":  textMapping((*render).capitalize),
		"swapcase":    textMapping((*render).swapCase),
		"casefold":    textMapping(func(r *render, s string) string { return r.recase(s, cases.Fold()) }),
		"title":       textMapping(func(r *render, s string) string { return r.mapRuns(s, isCased, r.capitalize) }),
		"islower":     textPredicate(func(s string) bool { return hasOnlyCase(s, isLower) }),
		"isupper":     textPredicate(func(s string) bool { return hasOnlyCase(s, isUpper) }),
		"istitle":     textPredicate(isTitled),
		"isalnum":     all(isAlphanumeric, false),
		"isalpha":     all(unicode.IsLetter, false),
		"isdecimal":   all(unicode.IsDigit, false),
		"isdigit":     all(isDigit, false),
		"isspace":     all(isSpace, false),
		"isprintable": all(unicode.IsPrint, true),
		"isascii":     all(func(c rune) bool { return c < utf8.RuneSelf }, true),
	}
}
