// Package split cuts a text into chunks of bounded size, where a reader would.
package split

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/fault"
)

// maxRepeated bounds the bytes that overlaps may add, since an overlap close
// to the size repeats the text many times over.
const maxRepeated = 64 << 20

// Options count characters (code points), not bytes.
type Options struct {
	// Size is the most that a chunk holds. It has no default.
	Size int
	// Overlap is the most that a chunk repeats of the one before. It must be less than Size.
	Overlap int
	// Separator, if set, is preferred to every other place to cut. It stays at the end of its chunk.
	Separator string
	// Room, if set, is how many chunks there may be. More give ErrTooMany.
	Room *int
}

// ErrTooMany is for the caller to explain, who knows the limit.
var ErrTooMany = errors.New("too many chunks")

// Chunk is text[Start:End]. It is never empty, and has no space at either end.
type Chunk struct {
	Text       string
	Start, End int
}

// Check returns a fault, INVALID_CHUNKING, if no text can be split with these options.
func (o Options) Check() error {
	switch {
	case o.Size < 1:
		return fault.Invalid("INVALID_CHUNKING", "the chunk size is %d; it must be at least 1", o.Size)
	case o.Overlap < 0 || o.Overlap >= o.Size:
		return fault.Invalid("INVALID_CHUNKING",
			"the overlap is %d; with a chunk size of %d it must be from 0 to %d", o.Overlap, o.Size, o.Size-1)
	}
	return nil
}

// Text splits text. Every character but the white space between chunks is in
// at least one chunk, and a blank text has none. The time is linear in the
// size of the text and of the result.
func Text(text string, opts Options) ([]Chunk, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	s := splitter{text: text, Options: opts, headings: findHeadings(text)}
	var chunks []Chunk
	done, repeated := 0, 0
	for start := s.skipSpace(0); start < len(text); {
		if opts.Room != nil && len(chunks) >= *opts.Room {
			return nil, ErrTooMany
		}
		end, kind := s.cut(start, done)
		chunks = append(chunks, Chunk{Text: text[start:end], Start: start, End: end})
		if repeated += max(0, done-start); repeated > max(maxRepeated, 4*len(text)) {
			return nil, fault.Invalid("INVALID_CHUNKING",
				"an overlap of %d in chunks of %d repeats too much of this text; use a smaller overlap", opts.Overlap, opts.Size)
		}
		start, done = s.resume(start, end, kind), end
	}
	return chunks, nil
}

type splitter struct {
	Options
	text     string
	headings headings
}

// cut returns the end of the chunk that begins at start. The text before done is in a chunk already.
func (s *splitter) cut(start, done int) (int, boundary) {
	limit := s.forward(start, s.Size)
	if limit == len(s.text) {
		return limit, atEnd
	}
	fresh := s.skipSpace(max(start, done))
	if s.Separator != "" {
		// A separator of white space is trimmed, so it may lie past the limit.
		reach := min(limit+len(s.Separator)-len(strings.TrimRightFunc(s.Separator, unicode.IsSpace)), len(s.text))
		if i := strings.LastIndex(s.text[fresh:reach], s.Separator); i > 0 {
			return len(strings.TrimRightFunc(s.text[:fresh+i+len(s.Separator)], unicode.IsSpace)), atSentence
		}
	}
	var last [atEnd]int
	for pos, kind := range s.boundaries(fresh, limit) {
		last[kind] = pos
	}
	// The best kind of place that leaves the chunk a quarter full wins. A
	// shorter chunk is still better than a broken sentence.
	filled := s.forward(fresh, utf8.RuneCountInString(s.text[fresh:limit])/4)
	for _, try := range []struct {
		worst boundary
		from  int
	}{{atSentence, filled}, {atSentence, fresh}, {atWord, filled}, {inCharacter, fresh}} {
		for kind := atHeading; kind >= try.worst; kind-- {
			if last[kind] > try.from {
				return last[kind], kind
			}
		}
	}
	return limit, inCharacter
}

// resume returns the start of the chunk after text[start:end]: the first paragraph
// or row inside the overlap, or else sentence, or else word. A section starts afresh.
func (s *splitter) resume(start, end int, kind boundary) int {
	next := s.skipSpace(end)
	if s.Overlap == 0 || kind >= atHeading {
		return next
	}
	// The overlap and the gap after it must leave room for a new character.
	room := min(s.Overlap, s.Size-1-utf8.RuneCountInString(s.text[end:next]))
	from := end
	for ; room > 0 && from > start; room-- {
		_, width := utf8.DecodeLastRuneInString(s.text[:from])
		from -= width
	}
	before := len(strings.TrimRightFunc(s.text[:from], unicode.IsSpace))
	_, width := utf8.DecodeLastRuneInString(s.text[:before])
	// A word is broken at the start of a chunk only if one was at the end of the last.
	best, bestKind := next, min(kind, atWord)-1
	for pos, found := range s.boundaries(max(start, before-width), end) {
		if found = min(found, atItem); pos < end && found > bestKind {
			best, bestKind = s.skipSpace(pos), found
		}
	}
	return best
}

func (s *splitter) forward(pos, characters int) int {
	for ; characters > 0 && pos < len(s.text); characters-- {
		_, width := utf8.DecodeRuneInString(s.text[pos:])
		pos += width
	}
	return pos
}

func (s *splitter) skipSpace(pos int) int {
	return len(s.text) - len(strings.TrimLeftFunc(s.text[pos:], unicode.IsSpace))
}
