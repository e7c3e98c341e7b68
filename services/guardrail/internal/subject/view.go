package subject

import (
	"iter"
	"sort"
	"strings"
)

// View is a subject's fields in one text, with masks applied, for a service that reports positions.
type View struct {
	Text string
	// runs are the parts of Text that stand as they do in a field, in order.
	runs []run
}

type run struct {
	field      *Field
	start, end int // in the view
	origin     int // in the field
}

// View joins the fields as they are masked now, a line for each.
func (s *Subject) View() *View {
	v := &View{}
	var text strings.Builder
	keep := func(f *Field, from, to int) {
		if from < to {
			v.runs = append(v.runs, run{f, text.Len(), text.Len() + to - from, from})
			text.WriteString(f.Text[from:to])
		}
	}
	for i, f := range s.Fields {
		if i > 0 && s.Fields[i-1].Role == Key {
			text.WriteString(": ")
		} else if i > 0 {
			text.WriteString("\n")
		}
		at := 0
		for _, span := range f.masks.all() {
			keep(f, at, span.Start)
			text.WriteString(span.Mask)
			at = span.End
		}
		keep(f, at, len(f.Text))
	}
	v.Text = text.String()
	return v
}

// Origins yields the parts of fields that a span of the view covers. What is masked already is left out.
func (v *View) Origins(span Span) iter.Seq2[*Field, Span] {
	return func(yield func(*Field, Span) bool) {
		first := sort.Search(len(v.runs), func(i int) bool { return v.runs[i].end > span.Start })
		for _, r := range v.runs[first:] {
			shift := r.origin - r.start
			if r.start >= span.End || !yield(r.field, Span{max(span.Start, r.start) + shift, min(span.End, r.end) + shift, span.Mask}) {
				return
			}
		}
	}
}
