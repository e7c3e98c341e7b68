package agent

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// commonWords say nothing about what a skill is for.
var commonWords = strings.Fields(`about and any anything are ask asked asks but can customer customers for from has have help helps how
	into need needs not please question questions related request requests skill something that the their them then they this use used
	user users want wants was what when where which who why will with you your`)

// Words is a text as the words that it is made of, without regard to case, width or accents.
type Words []string

// WordsOf splits text. In scripts that are written without spaces, each character counts as a word.
func WordsOf(text string) (words Words) {
	var word []rune
	for _, r := range norm.NFKD.String(cases.Fold().String(text)) + " " {
		unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		switch {
		case r >= 0x300 && r <= 0x36f: // An accent.
		case !unspaced && (unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || len(word) > 0 && (r == '+' || r == '#')):
			word = append(word, r)
		default:
			if len(word) > 0 {
				words, word = append(words, string(word)), word[:0]
			}
			if unspaced {
				words = append(words, string(r))
			}
		}
	}
	return words
}

// Has reports whether the words of a keyword stand in w, whole and in a row.
func (w Words) Has(keyword string) bool {
	wanted := WordsOf(keyword)
	for i := 0; len(wanted) > 0 && i+len(wanted) <= len(w); i++ {
		if slices.Equal(w[i:i+len(wanted)], wanted) {
			return true
		}
	}
	return false
}

// Resembles reports whether w shares two of a description's telling words, or one if that has no more than three.
func (w Words) Resembles(description string) bool {
	wanted, have, shared := WordsOf(description).telling(), w.telling(), 0
	for word := range wanted {
		if have[word] {
			shared++
		}
	}
	return shared >= 2 || shared == 1 && len(wanted) <= 3
}

func (w Words) telling() map[string]bool {
	found := map[string]bool{}
	for i, word := range w {
		if first := []rune(word)[0]; first >= 0x2e80 && word == string(first) && i > 0 {
			found[w[i-1]+word] = true // One character says too little.
		} else if len(word) > 2 && first < 0x2e80 && !slices.Contains(commonWords, word) {
			found[strings.TrimSuffix(word, "s")] = true
		}
	}
	return found
}
