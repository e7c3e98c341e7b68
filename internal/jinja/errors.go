package jinja

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// rejection unwinds a compilation. at is a byte offset in the source.
type rejection struct {
	at      int
	message string
}

// failure unwinds a render.
type failure struct{ err error }

func syntaxErrorf(at int, format string, args ...any) rejection {
	return rejection{at, fmt.Sprintf(format, args...)}
}

func errorf(format string, args ...any) failure {
	return failure{fmt.Errorf(format, args...)}
}

func exceededf(format string, args ...any) failure {
	return errorf("%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}

// cursor turns rising byte offsets into lines and columns.
type cursor struct {
	source           string
	at, line, column int
}

func startOf(source string) cursor {
	return cursor{source: source, line: 1, column: 1}
}

func (c cursor) advance(to int) cursor {
	passed := c.source[c.at:to]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		c.line += strings.Count(passed, "\n")
		c.column, passed = 1, passed[last+1:]
	}
	c.column += utf8.RuneCountInString(passed)
	c.at = to
	return c
}

// brief shortens text from a template or its data to fit in a message.
func brief(s string) string {
	const most = 60
	if end := byteOffset(s, most); end < len(s) {
		return s[:end] + "..."
	}
	return s
}

// suggestion names the candidate that name is probably a misspelling of, if there is one.
func suggestion(name string, candidates []string) string {
	best, least := "", min(3, len(name)/2+1)
	for _, candidate := range candidates {
		if len(name) > len(candidate)+least {
			continue
		}
		if d := editDistance(strings.ToLower(name), candidate); d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
