// Package subject holds what a guardrail checks, as a list of texts, and applies masks to it.
package subject

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// longestStep keeps a long key from being repeated in full by every finding below it.
const longestStep = 200

// Subject is a value, which may be one string, with its files. One goroutine uses it at a time.
type Subject struct {
	// Fields holds the value's keys, strings and numbers in order, and then the files' texts.
	Fields         []*Field
	Images         []Image
	Context, Query *Field

	value value.Value
}

// Image is an attachment that has no text.
type Image struct {
	*modelv1.Attachment
	Number int
}

// place is a step of a path: a key, or else an index.
type place struct {
	parent *place
	key    *Field
	index  int
}

// New takes v apart.
func New(v value.Value, context, query string) *Subject {
	s := &Subject{value: v, Context: &Field{Text: context, Role: Aside}, Query: &Field{Text: query, Role: Aside}}
	s.gather(v, nil, "")
	return s
}

func (s *Subject) gather(v value.Value, at *place, label string) {
	switch v := v.(type) {
	case string:
		s.Fields = append(s.Fields, &Field{Text: v, Label: label, place: at})
	case value.Number:
		s.Fields = append(s.Fields, &Field{Text: string(v), Role: Number, Label: label, place: at})
	case []value.Value:
		for i, item := range v {
			s.gather(item, &place{parent: at, index: i}, label)
		}
	case *value.Object:
		for key, item := range v.All() {
			field := &Field{Text: key, Role: Key}
			field.place = &place{parent: at, key: field}
			s.Fields = append(s.Fields, field)
			s.gather(item, field.place, key)
		}
	}
}

// AddFile adds the text of an attachment.
func (s *Subject) AddFile(number int, text string) {
	s.Fields = append(s.Fields, &Field{Text: text, Role: File, Attachment: number})
}

// Changed reports whether a mask applies to the value.
func (s *Subject) Changed() bool {
	return slices.ContainsFunc(s.Fields, func(f *Field) bool { return len(f.masks.list) > 0 })
}

// Masked returns the value with masks applied. A masked number becomes a string, and keys stay distinct.
func (s *Subject) Masked() value.Value {
	rest := s.Fields
	return rebuild(s.value, func() (f *Field) {
		f, rest = rest[0], rest[1:]
		return f
	})
}

// rebuild walks as gather does.
func rebuild(v value.Value, next func() *Field) value.Value {
	switch v := v.(type) {
	case string:
		return next().Masked()
	case value.Number:
		if masked := next().Masked(); masked != string(v) {
			return masked
		}
	case []value.Value:
		list := make([]value.Value, len(v))
		for i, item := range v {
			list[i] = rebuild(item, next)
		}
		return list
	case *value.Object:
		object, uses := value.NewObject(v.Len()), map[string]int{}
		for key, item := range v.All() {
			masked := next().Masked()
			name := masked
			for masked != key {
				if uses[masked]++; uses[masked] > 1 {
					name = fmt.Sprintf("%s (%d)", masked, uses[masked])
				}
				_, original := v.Get(name)
				if _, made := object.Get(name); !original && !made {
					break
				}
			}
			object.Set(name, rebuild(item, next))
		}
		return object
	}
	return v
}

// Whole returns all that is masked as one text for a reader: the value, as JSON unless it is a string, and then the files.
func (s *Subject) Whole() string {
	parts := []string{value.Text(s.Masked())}
	for _, f := range s.Fields {
		if f.Role == File {
			parts = append(parts, f.Masked())
		}
	}
	return strings.Join(parts, "\n\n")
}

// Path returns the field's JSON Pointer, without anything that was found in a key.
func (f *Field) Path() string {
	var steps []string
	for at := f.place; at != nil; at = at.parent {
		step := strconv.Itoa(at.index)
		if at.key != nil {
			step = fault.Clip(at.key.found.apply(at.key.Text), longestStep)
		}
		steps = append(steps, "/"+strings.ReplaceAll(strings.ReplaceAll(step, "~", "~0"), "/", "~1"))
	}
	slices.Reverse(steps)
	return strings.Join(steps, "")
}
