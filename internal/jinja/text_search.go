package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func searchMethods() builtins {
	return builtins{
		"find":       finder(strings.Index, false),
		"rfind":      finder(strings.LastIndex, false),
		"index":      finder(strings.Index, true),
		"rindex":     finder(strings.LastIndex, true),
		"startswith": affixTest(strings.HasPrefix),
		"endswith":   affixTest(strings.HasSuffix),
		"count": positional(func(r *render, v any, a []any) any {
			part := needText(a[0], "the text to count")
			if s, _, ok := r.window(v, a[1], a[2]); ok {
				return strings.Count(s, part)
			}
			return 0
		}, "sub start end", nil, nil),
		"split":      splitter(false),
		"rsplit":     splitter(true),
		"partition":  partitioner(false),
		"rpartition": partitioner(true),
		"splitlines": define(func(r *render, v any, a []any) any {
			return &list{items: allLike(v, r.lines(r.text(v), needInt(a[0], "keepends") != 0))}
		}, "keepends", false),
	}
}

// window is the part of v between two optional indexes, and the index at which it starts.
// It reports false if the start is beyond the end.
func (r *render) window(v, start, end any) (s string, offset int, ok bool) {
	s = r.text(v)
	if start == nil && end == nil {
		return s, 0, true
	}
	length := utf8.RuneCountInString(s)
	if start != nil {
		offset = max(0, fromEnd(sliceIndex(start), length))
	}
	stop := sliceSpan(length, nil, end, nil).stop
	if offset > stop {
		return "", 0, false
	}
	return s[byteOffset(s, offset):byteOffset(s, stop)], offset, true
}

func finder(index func(s, part string) int, required bool) *builtin {
	return positional(func(r *render, v any, a []any) any {
		part := needText(a[0], "the text to find")
		s, offset, ok := r.window(v, a[1], a[2])
		if i := index(s, part); ok && i >= 0 {
			return offset + utf8.RuneCountInString(s[:i])
		}
		if required {
			panic(errorf("the text does not contain %q", brief(part)))
		}
		return -1
	}, "sub start end", nil, nil)
}

func affixTest(has func(s, affix string) bool) *builtin {
	return positional(func(r *render, v any, a []any) any {
		s, _, ok := r.window(v, a[1], a[2])
		affixes := a[:1]
		if t, isTuple := a[0].(*tuple); isTuple {
			affixes = t.items
		}
		return slices.ContainsFunc(affixes, func(item any) bool {
			affix := needText(item, "a prefix or suffix")
			r.spend(1 + len(affix)/bytesPerStep)
			return ok && has(s, affix)
		})
	}, "affix start end", nil, nil)
}

func needSeparator(v any) string {
	separator := needText(v, "the separator")
	if separator == "" {
		panic(errorf("the separator cannot be empty"))
	}
	return separator
}

// cut splits s around the first or last separator.
func cut(s, separator string, fromRight bool) (piece, rest string, found bool) {
	if !fromRight {
		return strings.Cut(s, separator)
	}
	if i := strings.LastIndex(s, separator); i >= 0 {
		return s[i+len(separator):], s[:i], true
	}
	return s, "", false
}

func partitioner(fromRight bool) *builtin {
	return positional(func(r *render, v any, a []any) any {
		separator := needSeparator(a[0])
		piece, rest, found := cut(r.text(v), separator, fromRight)
		if !found {
			separator = ""
		}
		if fromRight {
			piece, rest = rest, piece
		}
		items := allLike(v, []any{piece, separator, rest})
		if _, escaped := a[0].(markup); escaped && found {
			items[1] = a[0] // Python gives back the separator itself.
		}
		return &tuple{items: items}
	}, "sep")
}

func splitter(fromRight bool) *builtin {
	return define(func(r *render, v any, a []any) any {
		var pieces []any
		if s, most := r.text(v), needInt(a[1], "maxsplit"); a[0] == nil {
			pieces = r.words(s, most, fromRight)
		} else {
			pieces = r.split(s, needSeparator(a[0]), most, fromRight)
		}
		if fromRight {
			slices.Reverse(pieces)
		}
		return &list{items: allLike(v, pieces)}
	}, "sep maxsplit", nil, -1)
}

func (r *render) split(s, separator string, most int, fromRight bool) (pieces []any) {
	for len(pieces) != most {
		piece, rest, found := cut(s, separator, fromRight)
		if !found {
			break
		}
		pieces, s = r.push(pieces, piece), rest
	}
	return r.push(pieces, s)
}

func (r *render) words(s string, most int, fromRight bool) (words []any) {
	trim := strings.TrimLeftFunc
	if fromRight {
		trim = strings.TrimRightFunc
	}
	for s = trim(s, isSpace); s != ""; s = trim(s, isSpace) {
		if len(words) == most {
			return r.push(words, s)
		}
		rest := trim(s, func(c rune) bool { return !isSpace(c) })
		word := s[:len(s)-len(rest)]
		if fromRight {
			word = s[len(rest):]
		}
		words, s = r.push(words, word), rest
	}
	return words
}

func isLineBreak(c rune) bool {
	return c >= '\n' && c <= '\r' || c >= 0x1c && c <= 0x1e || c == 0x85 || c == 0x2028 || c == 0x2029
}

// lines is Python's str.splitlines.
func (r *render) lines(s string, keepEnds bool) (lines []any) {
	for s != "" {
		end := strings.IndexFunc(s, isLineBreak)
		if end < 0 {
			return r.push(lines, s)
		}
		next := end + byteOffset(s[end:], 1)
		if strings.HasPrefix(s[end:], "\r\n") {
			next++
		}
		if keepEnds {
			end = next
		}
		lines, s = r.push(lines, s[:end]), s[next:]
	}
	return lines
}
