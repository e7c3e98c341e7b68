package jinja

import (
	"slices"
	"strings"
	"unicode"
)

// wrapper breaks paragraphs where Python's textwrap does.
type wrapper struct {
	width                  int
	breakWords, useHyphens bool
}

func wordwrapFilter(r *render, v any, a []any) any {
	s, separator := needText(v, "the value to wrap"), "\n"
	if a[2] != nil {
		separator = needText(a[2], "wrapstring")
	}
	hyphens, isBool := a[3].(bool)
	w := wrapper{width: sliceIndex(a[0]), breakWords: truth(a[1]), useHyphens: hyphens}
	if w.width <= 0 || !isBool || isMarkup(a[2]) {
		panic(errorf("wordwrap needs a width above 0, a plain wrapstring, and true or false for break_on_hyphens"))
	}
	r.spend(len(s))
	return r.join(r.iterate(&list{items: r.lines(s, false)}), separator, func(paragraph any) any {
		return r.join(r.iterate(&list{items: w.wrap(r, r.text(paragraph))}), separator, identity)
	})
}

func isBlank(chunk []rune) bool {
	return !slices.ContainsFunc(chunk, func(c rune) bool { return !isSpace(c) })
}

func (w wrapper) wrap(r *render, paragraph string) (lines []any) {
	chunks := w.chunks([]rune(paragraph))
	for len(chunks) > 0 {
		r.spend(1 + len(chunks[0])/bytesPerStep)
		if len(lines) > 0 && isBlank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := w.width
		for len(chunks) > 0 && len(chunks[0]) <= room {
			line, room, chunks = append(line, chunks[0]), room-len(chunks[0]), chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakWords && room > 0 {
				end := w.breakPoint(chunks[0], room)
				line, chunks[0] = append(line, chunks[0][:end]), chunks[0][end:]
			} else if len(line) == 0 {
				line, chunks = chunks[:1], chunks[1:]
			}
		}
		if len(line) > 0 && isBlank(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = r.push(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// breakPoint is where to cut a word that is longer than a line.
func (w wrapper) breakPoint(word []rune, room int) int {
	for i := room - 1; w.useHyphens && i > 0; i-- {
		if word[i] == '-' && slices.ContainsFunc(word[:i], func(c rune) bool { return c != '-' }) {
			return i + 1
		} else if word[i] == '-' {
			break
		}
	}
	return room
}

func isWrapSpace(c rune) bool { return strings.ContainsRune("\t\n\v\f\r ", c) }

// chunks splits text into runs of spaces, dashes, and words or their hyphenated parts.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	for start := 0; start < len(text); {
		end, spaces := start+1, isWrapSpace(text[start])
		if dash := dashLength(text, start); w.useHyphens && dash > 0 {
			end = start + dash
		} else {
			for end < len(text) && isWrapSpace(text[end]) == spaces {
				if !spaces && w.useHyphens && (dashLength(text, end) > 0 || end > start+1 && isHyphen(text, end-1)) {
					break
				}
				end++
			}
		}
		chunks, start = append(chunks, text[start:end]), end
	}
	return chunks
}

func runeAt(text []rune, i int) rune {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// dashLength measures a dash of two or more hyphens that starts at i, between two words.
func dashLength(text []rune, i int) int {
	if before := runeAt(text, i-1); !isWordPart(before) && !strings.ContainsRune(`!"'&.,?`, before) {
		return 0
	}
	n := 0
	for runeAt(text, i+n) == '-' {
		n++
	}
	if n < 2 || !isWordPart(runeAt(text, i+n)) {
		return 0
	}
	return n
}

// isHyphen reports whether i is a hyphen with two letters on each side.
func isHyphen(text []rune, i int) bool {
	letter := func(j int) bool { return isWordPart(runeAt(text, j)) && !unicode.IsDigit(runeAt(text, j)) }
	twoLetters := func(step int) bool {
		return letter(i+step) && (letter(i+2*step) || runeAt(text, i+2*step) == '-' && letter(i+3*step))
	}
	return text[i] == '-' && twoLetters(-1) && twoLetters(1)
}
