// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// longest bounds the work for one comparison.
const longest = 160

// Hint returns `; did you mean "X"?` for the closest candidate, or "" if none is close.
func Hint(got string, candidates []string) string {
	if best := Closest(got, candidates); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// HintOrList is Hint, but lists the candidates if none is close.
func HintOrList(got string, candidates []string) string {
	if hint := Hint(got, candidates); hint != "" || len(candidates) == 0 {
		return hint
	}
	return "; choose from " + strings.Join(candidates, ", ")
}

// Closest returns the first candidate with the fewest edits from got, ignoring
// letter case, or "" if each needs more than one edit in three letters.
func Closest(got string, candidates []string) string {
	typed := []rune(strings.ToLower(got))
	if len(typed) > longest {
		return ""
	}
	best, fewest := "", min(max(len(typed)/3, 1), 4)+1
	for _, candidate := range candidates {
		letters := []rune(strings.ToLower(candidate))
		if max(len(letters)-len(typed), len(typed)-len(letters)) >= fewest {
			continue
		}
		if n := edits(typed, letters); n < fewest {
			best, fewest = candidate, n
		}
	}
	return best
}

// edits counts insertions, deletions, replacements and swaps of neighbours.
func edits(a, b []rune) int {
	width := len(b) + 1
	rows := make([]int, 3*width)
	older, previous, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
