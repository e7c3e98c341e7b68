package detect

import (
	"errors"
	"fmt"
	"regexp"
)

// Regex finds the matches of an RE2 pattern, with the type REGEX. It ignores case unless the pattern says (?-i),
// and searches the text as written, without its disguises, and with each run of space as one space.
// It refuses a pattern that is empty or does not compile. Matches of no length are not findings.
func Regex(pattern string) (Detector, error) {
	if pattern == "" {
		return nil, errors.New("the pattern is empty")
	}
	if _, err := regexp.Compile(pattern); err != nil { // alone first, so that the message quotes what the user wrote
		return nil, fmt.Errorf("the pattern is not valid RE2: %w", err)
	}
	re, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return nil, fmt.Errorf("the pattern is not valid RE2: %w", err)
	}
	return regex{re}, nil
}

type regex struct{ re *regexp.Regexp }

func (r regex) Find(text string) []Finding {
	found, searched := r.matches(text), text
	for _, f := range []folding{{}, {squeeze: true}} {
		if folded := f.apply(text); folded != searched {
			found, searched = append(found, f.restore(text, r.matches(folded))...), folded
		}
	}
	return merge(found)
}

func (r regex) matches(s string) (found []Finding) {
	for _, m := range r.re.FindAllStringIndex(s, -1) {
		if m[1] > m[0] {
			found = append(found, Finding{"REGEX", m[0], m[1]})
		}
	}
	return found
}
