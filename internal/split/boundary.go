package split

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// boundary is a kind of place to cut; a greater one is better.
type boundary int

const (
	inCharacter boundary = iota // before an accent, or inside a joined emoji
	inWord
	atWord
	atLine // a line break that may be only wrapping
	atSentence
	atItem // before a list item or table row, or a line break after a sentence
	atParagraph
	atHeading
	atEnd
)

const (
	closers   = `"')]*_”’»」』）】》`
	wideStops = "。！？｡．"
	widePause = "，、；："
	joiner    = '\u200d'
)

// boundaries yields each place in (from, to] that follows a character other than space.
func (s *splitter) boundaries(from, to int) iter.Seq2[int, boundary] {
	return func(yield func(int, boundary) bool) {
		var stop rune // the last character that is not a closing quote or bracket
		stopAt := from
		for pos := from; pos < to; {
			r, width := utf8.DecodeRuneInString(s.text[pos:])
			if !isCloser(r) {
				stop, stopAt = r, pos
			}
			pos += width
			if !unicode.IsSpace(r) && !yield(pos, s.classify(pos, r, stop, stopAt)) {
				return
			}
		}
	}
}

func (s *splitter) classify(pos int, last, stop rune, stopAt int) boundary {
	next := s.skipSpace(pos)
	following, _ := utf8.DecodeRuneInString(s.text[next:])
	if next == pos {
		return unspaced(last, stop, following)
	}
	sentence := endsSentence(s.text[:stopAt], stop, following)
	breaks := strings.Count(s.text[pos:next], "\n")
	switch {
	case breaks == 0 && sentence && following != '|': // a table's cell keeps its bar
		return atSentence
	case breaks == 0, s.headings.ends[pos]: // a heading stays with what it heads
		return atWord
	case s.headings.starts[next]:
		return atHeading
	case breaks > 1:
		return atParagraph
	case sentence || startsItem(s.text[next:]):
		return atItem
	}
	return atLine
}

// unspaced classifies the place between two characters, which is where Chinese and Japanese are cut.
func unspaced(last, stop, following rune) boundary {
	switch {
	case last < utf8.RuneSelf && stop < utf8.RuneSelf && following < utf8.RuneSelf:
		return inWord
	case last == joiner || following == joiner || unicode.IsMark(following) || following >= 0x1F3FB && following <= 0x1F3FF:
		return inCharacter
	case isCloser(following) || strings.ContainsRune(wideStops, following):
		return inWord
	case strings.ContainsRune(wideStops, stop) && (stop != '．' || !unicode.IsDigit(following)):
		return atSentence
	case strings.ContainsRune(widePause, stop):
		return atWord
	}
	return inWord
}

func isCloser(r rune) bool { return strings.ContainsRune(closers, r) }

func endsSentence(before string, stop, following rune) bool {
	if stop != '.' {
		return strings.ContainsRune("!?…؟।"+wideStops, stop)
	}
	// "Dr. Lee", "J. Smith" and the "2." of a list do not end one.
	before = before[max(0, len(before)-8):]
	word := before[strings.LastIndexAny(before, " \n(")+1:]
	switch word {
	case "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "No", "Fig", "vs", "al", "cf", "e.g", "i.e":
		return false
	}
	initial := len(word) == 1 && word[0] >= 'A' && word[0] <= 'Z'
	numbered := strings.HasSuffix(strings.TrimRight(before, "0123456789"), "\n")
	return !initial && !numbered && !unicode.IsLower(following)
}

func startsItem(text string) bool {
	text = text[:min(len(text), 8)]
	if rest := strings.TrimLeft(text, "0123456789"); rest != text {
		return strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")
	}
	for _, mark := range []string{"- ", "* ", "+ ", "|", "•"} {
		if strings.HasPrefix(text, mark) {
			return true
		}
	}
	return false
}

// headings holds the offsets at which Markdown headings start and end.
type headings struct{ starts, ends map[int]bool }

func findHeadings(text string) headings {
	found := headings{starts: map[int]bool{}, ends: map[int]bool{}}
	pos, fence, previous := 0, "", -1 // previous is the start of the line above, if that opened a paragraph
	blank := true
	for line := range strings.Lines(text) {
		body := strings.TrimSpace(line)
		start := pos + strings.Index(line, body)
		hashes := len(body) - len(strings.TrimLeft(body, "#"))
		switch {
		case fence != "":
			if strings.HasPrefix(body, fence) {
				fence = ""
			}
		case strings.HasPrefix(body, "```") && !strings.Contains(strings.TrimLeft(body, "`"), "`"), strings.HasPrefix(body, "~~~") && previous < 0:
			fence = body[:3]
		case hashes > 0 && hashes <= 6 && start-pos < 4 && strings.HasPrefix(body[hashes:], " "):
			found.starts[start], found.ends[start+len(body)] = true, true
		case previous >= 0 && len(body) > 2 && (strings.Trim(body, "=") == "" || strings.Trim(body, "-") == ""):
			found.starts[previous], found.ends[start+len(body)] = true, true
		}
		if previous = -1; blank && body != "" {
			previous = start
		}
		pos, blank = pos+len(line), body == ""
	}
	return found
}
