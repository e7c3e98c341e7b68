package subject

import (
	"cmp"
	"slices"
	"strings"
)

// Role says where a field comes from.
type Role int

// The roles. An Aside is a context or a query: it is masked before it is sent anywhere, and never judged.
const (
	String Role = iota
	Key
	Number
	File
	Aside
)

// Span is a range of bytes, and what replaces it if it is masked.
type Span struct {
	Start, End int
	Mask       string
}

// Field is one text of a subject.
type Field struct {
	Text string
	Role Role
	// Label is the nearest key above it, which may say what it is.
	Label string
	// Attachment is the number of a File.
	Attachment int

	place *place
	// masks are applied to the text. found holds every finding, which a path must not show.
	masks, found spans
}

// Mark notes a finding, and masks it if asked to.
func (f *Field) Mark(span Span, mask bool) {
	if f.Role == Key {
		f.found.add(span)
	}
	if mask {
		f.masks.add(span)
	}
}

// Masked returns the text with its masks applied.
func (f *Field) Masked() string { return f.masks.apply(f.Text) }

// spans merges those that overlap when they are next read. The first and longest gives the mask.
type spans struct {
	list   []Span
	merged bool
}

func (s *spans) add(span Span) { s.list, s.merged = append(s.list, span), false }

func (s *spans) all() []Span {
	if s.merged {
		return s.list
	}
	slices.SortStableFunc(s.list, func(a, b Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	kept := s.list[:0]
	for _, span := range s.list {
		if last := len(kept) - 1; last >= 0 && span.Start < kept[last].End {
			kept[last].End = max(kept[last].End, span.End)
		} else {
			kept = append(kept, span)
		}
	}
	s.list, s.merged = kept, true
	return kept
}

func (s *spans) apply(text string) string {
	if len(s.list) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	at := 0
	for _, span := range s.all() {
		out.WriteString(text[at:span.Start])
		out.WriteString(span.Mask)
		at = span.End
	}
	out.WriteString(text[at:])
	return out.String()
}
