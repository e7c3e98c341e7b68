package keyword

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// longestWord is in bytes. Longer words, such as encoded data, match by their start.
const longestWord = 128

// plainLetters maps the letters whose marks Unicode does not take apart.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe", "þ", "th", "’", "'")

// stopWords is the usual short English list. They are indexed, and count in a query that has nothing else.
var stopWords = strings.Fields("a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with")

// fold removes case, width, accents and invisible characters. It keeps the marks that make another letter, as in kana.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	// A sign such as ™ would turn into letters, and join the word before it.
	text = strings.Map(func(r rune) rune {
		if r == '™' || r == '℠' || r == '\u200b' {
			return ' '
		}
		return r
	}, text)
	return plainLetters.Replace(norm.NFC.String(strings.Map(func(r rune) rune {
		accent, vowelPoint := 0x300 <= r && r <= 0x36f, 0x591 <= r && r <= 0x670 && unicode.Is(unicode.Mn, r)
		if accent || vowelPoint || r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text)))))
}

// unspaced reports whether r belongs to a script whose words are not reliably set off by spaces.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// words yields the words of a text, folded. Unspaced scripts give each pair of neighbours, each Han character, and
// any character that stands alone.
func words(text string, yield func(string)) {
	text = fold(text) + " "
	word, previous, run := -1, 0, 0
	for i, r := range text {
		paired := unspaced(r)
		inWord := !paired && (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r) ||
			r == '\'' && word >= 0 && unicode.IsLetter(first(text[i+1:])) && i-word > 1 && endsSoon(text[i+1:]))
		if inWord && word < 0 {
			word = i
		} else if !inWord && word >= 0 {
			yield(text[word:min(i, word+longestWord)])
			word = -1
		}
		if !paired {
			if run == 1 && !unicode.Is(unicode.Han, first(text[previous:])) {
				yield(text[previous:i])
			}
			run = 0
			continue
		}
		end := i + utf8.RuneLen(r)
		if run > 0 {
			yield(text[previous:end])
		}
		if unicode.Is(unicode.Han, r) {
			yield(text[i:end])
		}
		previous, run = i, run+1
	}
}

func first(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// endsSoon tells the end of "team's" or "don't", which stays in its word, from the start of a word as in "qu'elle".
func endsSoon(rest string) bool {
	return (rest[0] == 's' || rest[0] == 't') && !unicode.IsLetter(first(rest[1:]))
}

// inflects is false for numbers, codes and other scripts: every English ending closes with a Latin letter.
func inflects(word string) bool { return word[len(word)-1] >= 'a' && word[len(word)-1] <= 'z' }

func stem(word string) string {
	if !inflects(word) {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// queryTerms returns the stems to look for, sorted, each once.
func queryTerms(query string) []string {
	var telling, common []string
	words(query, func(word string) {
		if slices.Contains(stopWords, word) {
			common = append(common, stem(word))
		} else {
			telling = append(telling, stem(word))
		}
	})
	if len(telling) == 0 {
		telling = common
	}
	slices.Sort(telling)
	return slices.Compact(telling)
}
