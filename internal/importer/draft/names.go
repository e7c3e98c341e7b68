package draft

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// longestName is in characters.
const longestName = 60

// reservedNames would hide a built-in key, in a text field or as a template spells it.
var reservedNames = []string{"input", "current", "current_output", "error", "session", "run", "args", "item", "index"}

// words splits a title at everything but letters and digits.
func words(title string) []string {
	runes := []rune(norm.NFKC.String(title))
	found := strings.FieldsFunc(string(runes[:min(len(runes), longestName)]), func(r rune) bool {
		// Variation selectors are marks, and come with emoji.
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mn, unicode.Mc) || unicode.Is(unicode.Variation_Selector, r)
	})
	for i, word := range found {
		found[i] = strings.TrimLeftFunc(word, unicode.IsMark)
	}
	return slices.DeleteFunc(found, func(word string) bool { return word == "" })
}

// NodeName reserves a name that is valid, unique in the flow, and as near to title as templates can spell.
func (f *Flow) NodeName(title string) string {
	name := strings.Join(words(title), " ")
	if name == "" || unicode.IsDigit([]rune(name)[0]) {
		name = strings.TrimSpace("Node " + name)
	}
	if slices.Contains(reservedNames, strings.ReplaceAll(name, " ", "_")) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	return unique(f.names, "", name, " ")
}

func (d *Draft) documentName(kind, name string) string {
	return unique(d.documentNames, kind+"/", name, "-")
}

// unique numbers a name that is taken. For each name, taken holds the last number that was tried with it.
func unique(taken map[string]int, scope, name, separator string) string {
	candidate := name
	for taken[scope+candidate] > 0 {
		taken[scope+name]++
		candidate = name + separator + strconv.Itoa(taken[scope+name])
	}
	taken[scope+candidate] = 1
	return candidate
}

// Slug makes the name of a document from a title in any script, or returns otherwise if that has no letter or digit.
func Slug(title, otherwise string) string {
	if found := words(title); len(found) > 0 {
		return norm.NFC.String(strings.ToLower(strings.Join(found, "-")))
	}
	return otherwise
}

// Identifier makes a name of ASCII letters, digits and underscores, as tools and variables need, or returns otherwise.
func Identifier(title, otherwise string) string {
	name := strings.Join(strings.FieldsFunc(title, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_")
	if name == "" {
		return otherwise
	}
	if unicode.IsDigit(rune(name[0])) {
		name = "_" + name
	}
	return name[:min(len(name), longestName)]
}
