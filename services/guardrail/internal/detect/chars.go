package detect

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// class is a set of bytes.
type class [256]bool

const (
	digitChars = "0123456789"
	upperChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerChars = "abcdefghijklmnopqrstuvwxyz"
	alnumChars = digitChars + upperChars + lowerChars
)

var (
	digit  = classOf(digitChars)
	upper  = classOf(upperChars)
	letter = classOf(upperChars + lowerChars)
	alnum  = classOf(alnumChars)
	hex    = classOf(digitChars + "abcdefABCDEF")
	blank  = classOf(" \t")
)

func classOf(chars string) *class {
	var c class
	for i := range len(chars) {
		c[chars[i]] = true
	}
	return &c
}

func (c *class) has(b byte) bool { return c[b] }

// skip returns the end of the run of c's bytes that starts at i.
func (c *class) skip(s string, i int) int {
	for i < len(s) && c[s[i]] {
		i++
	}
	return i
}

// skipBack returns the start of the run of c's bytes that ends at i.
func (c *class) skipBack(s string, i int) int {
	for i > 0 && c[s[i-1]] {
		i--
	}
	return i
}

// next returns the place of the first of c's bytes from i on, or len(s).
func (c *class) next(s string, i int) int {
	for i < len(s) && !c[s[i]] {
		i++
	}
	return i
}

func (c *class) all(s string) bool { return c.skip(s, 0) == len(s) }
func (c *class) any(s string) bool { return c.next(s, 0) < len(s) }

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// index is strings.Index from i on.
func index(s string, i int, sub string) int {
	if n := strings.Index(s[i:], sub); n >= 0 {
		return i + n
	}
	return -1
}

// inWord reports whether r continues a word. Scripts that are written without spaces have no words to continue.
func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return alnum.has(byte(r))
	}
	return unicode.In(r, unicode.L, unicode.M, unicode.Nd) && r != 'ー' &&
		(r < '\u0e00' || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// insideWord reports whether i lies between two characters of one word.
func insideWord(s string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:i])
	after, _ := utf8.DecodeRuneInString(s[i:])
	return inWord(before) && inWord(after)
}

// setOf makes a set of the words in list.
func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
