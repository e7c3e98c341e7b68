package tree

import (
	"strings"
	"unicode/utf8"
)

// otherLineEnds end a line for the YAML parser, but not in an editor. They come with text that is pasted from a page or a PDF.
const otherLineEnds = "\u0085\u2028\u2029"

// parserLines returns the place before each line of the present document, as the parser counts them.
// It is nil if the parser counts as an editor does.
func (r *reader) parserLines(source string) (starts []Place) {
	if !strings.ContainsAny(source, otherLineEnds) {
		return nil
	}
	at := Place{r.file, r.firstLine + 1, 0}
	starts = append(starts, at)
	for _, c := range source {
		if at.Column++; c == '\n' {
			at.Line, at.Column = at.Line+1, 0
		}
		if c == '\n' || strings.ContainsRune(otherLineEnds, c) {
			starts = append(starts, at)
		}
	}
	return starts
}

// mark returns the place in the file of a line and a column that the YAML parser gives.
func (r *reader) mark(line, column int) Place {
	at := r.place(line, column)
	if r.starts != nil {
		start := r.starts[min(max(line, 1), len(r.starts))-1]
		at.Line, at.Column = start.Line, start.Column+at.Column
	}
	// The parser is given a last line break that the file may lack.
	if last := len(r.file.lines); at.Line > last {
		at.Line, at.Column = last, utf8.RuneCountInString(r.file.lines[last-1])+1
	}
	return at
}
