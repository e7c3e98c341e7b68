package detect

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// folding rewrites text to the form that detectors read: NFKC, without invisible characters,
// and with ASCII for every kind of digit, space, dash and apostrophe.
type folding struct {
	lower   bool // fold case too
	squeeze bool // turn each run of white space, line breaks included, into one space
}

// edit replaces text[start:end].
type edit struct {
	start, end int
	with       string
}

// apply returns the folded text. Text that needs no change is not copied.
func (f folding) apply(text string) string {
	var out strings.Builder
	done := 0
	for e := range f.edits(text) {
		if done == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[done:e.start])
		out.WriteString(e.with)
		done = e.end
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// restore moves ordered, disjoint findings from the folded text to the original.
// It folds a second time, which spares clean texts a table of offsets.
func (f folding) restore(text string, found []Finding) []Finding {
	if len(found) == 0 {
		return nil
	}
	next, shift := 0, 0 // next counts starts and ends alike; shift is original minus folded
	for e := range f.edits(text) {
		from := e.start - shift
		to := from + len(e.with)
	places:
		for ; next < 2*len(found); next++ {
			switch at, isEnd := &found[next/2], next%2 == 1; {
			case !isEnd && at.Start < to:
				at.Start = min(at.Start+shift, e.start)
			case isEnd && at.End <= from:
				at.End += shift
			case isEnd && at.End <= to:
				at.End = e.end
			default:
				break places
			}
		}
		if next == 2*len(found) {
			break
		}
		shift = e.end - to
	}
	for ; next < 2*len(found); next++ {
		if next%2 == 0 {
			found[next/2].Start += shift
		} else {
			found[next/2].End += shift
		}
	}
	return merge(found) // two findings may lie in the expansion of one character
}

func (f folding) edits(text string) iter.Seq[edit] {
	return func(yield func(edit) bool) {
		spaced := false
		for i := 0; i < len(text); {
			c := text[i]
			if c >= ' ' && c < 0x7f && at(text, i+1) < utf8.RuneSelf &&
				(!f.lower || !upper.has(c)) && (!f.squeeze || !spaced || c != ' ') {
				spaced = c == ' '
				i++
				continue
			}
			size, with := f.character(text[i:])
			if f.squeeze && with != "" {
				after := spaced
				if spaced = with[len(with)-1] == ' '; after {
					with = strings.TrimPrefix(with, " ")
				}
			}
			if with != text[i:i+size] && !yield(edit{i, i + size, with}) {
				return
			}
			i += size
		}
	}
}

// character folds the first character of text with its combining marks, and returns its size too.
func (f folding) character(text string) (int, string) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == utf8.RuneError, r == '™', r == '℠': // spelled out, these signs would join the word before them
		return size, text[:size]
	case invisible(r):
		return size, ""
	case r >= '！' && r <= '～':
		return size, asciiString(f.plain(r - '！' + '!'))
	case r < utf8.RuneSelf && at(text, 1) < utf8.RuneSelf:
		return size, asciiString(f.plain(r))
	}
	first := norm.NFKC.PropertiesString(text)
	with := text[:size]
	if first.Decomposition() != nil || size < len(text) && !norm.NFKC.PropertiesString(text[size:]).BoundaryBefore() {
		size = max(size, norm.NFKC.NextBoundaryInString(text, true))
		for size < len(text) && !utf8.RuneStart(text[size]) {
			size++
		}
		with = norm.NFKC.String(text[:size])
	}
	with = strings.Map(f.plain, with)
	if f.lower && with == "ß" {
		with = "ss"
	}
	return size, with
}

// plain returns what stands for r in folded text, or -1 for nothing.
func (f folding) plain(r rune) rune {
	switch {
	case r == '\n' || r == '\r' || r == '\t':
		if f.squeeze {
			return ' '
		}
	case unicode.IsSpace(r) || r == '\u2800':
		return ' '
	case invisible(r):
		return -1
	case r == '’' || r == 'ʼ':
		return '\''
	case r == '−' || r >= '‐' && r <= '–':
		return '-'
	case r > unicode.MaxLatin1 && unicode.IsDigit(r):
		zero := r // Unicode encodes digits in whole runs from 0 to 9
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	case f.lower:
		return unicode.ToLower(unicode.ToUpper(r))
	}
	return r
}

func invisible(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return r == '\u00ad' || unicode.IsControl(r) && !unicode.IsSpace(r)
	}
	if r > '\u3164' && r < '\ufe00' { // most of Chinese, Japanese and Korean
		return false
	}
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// asciiString is string(r) for a tab, a line break or a printable ASCII character, without an allocation.
func asciiString(r rune) string {
	const all = "\t\n\v\f\r                   !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~"
	return all[r-'\t' : r-'\t'+1]
}
