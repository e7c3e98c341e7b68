// Package detect finds personal data, secrets, listed words, patterns and prompt injection in text.
// It does no I/O, and every built-in rule takes time in proportion to the text's size.
package detect

import (
	"cmp"
	"slices"
)

// Finding is one match. Start and End are byte offsets in the original text, on rune boundaries; End is exclusive.
type Finding struct {
	Type       string
	Start, End int
}

// Detector searches text. It is safe for concurrent use.
type Detector interface {
	// Find returns the matches in order. None is empty and none overlaps another.
	Find(text string) []Finding
}

// scanner is a Detector that searches the folded text and reports places in the original.
type scanner struct {
	folding folding
	scan    func(folded string) []Finding
}

func (s scanner) Find(text string) []Finding {
	return s.folding.restore(text, merge(s.scan(s.folding.apply(text))))
}

// merge sorts findings and joins those that overlap, under the type of the first and longest,
// so that masking the result leaves no part of any of them.
func merge(found []Finding) []Finding {
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	merged := found[:0]
	for _, f := range found {
		if last := len(merged) - 1; last >= 0 && f.Start < merged[last].End {
			merged[last].End = max(merged[last].End, f.End)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}
