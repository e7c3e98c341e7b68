package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// unknown stands for what was masked in a way that cannot be traced.
const unknown = "<MASKED>"

// label matches masks, which Bedrock writes in braces.
var label = regexp.MustCompile(`<[A-Z][A-Z0-9_]*>|\{[A-Z][A-Z0-9_]*\}`)

// span is the bytes of a text that a label hides.
type span struct {
	start, end int
	label      string
}

// hidden returns the parts of text that masked does not show. It places the pieces between the labels as far left as
// they go, and as far right. A piece counts as shown only if both agree, since only then is its place certain.
func hidden(text, masked string) []span {
	pieces, labels := label.Split(masked, -1), label.FindAllString(masked, -1)
	last, all := len(labels), []span{{0, len(text), unknown}}
	if last == 0 || len(pieces) != last+1 || !strings.HasPrefix(text, pieces[0]) || !strings.HasSuffix(text, pieces[last]) {
		return all
	}
	left, right := make([]int, last+1), make([]int, last+1)
	left[last], right[last] = len(text)-len(pieces[last]), len(text)-len(pieces[last])
	for i := 1; i <= last; i++ {
		from := left[i-1] + len(pieces[i-1]) + 1 // A label hides at least one byte.
		if from > left[last] {
			return all
		}
		if i < last {
			at := strings.Index(text[from:left[last]], pieces[i])
			if at < 0 {
				return all
			}
			left[i] = from + at
		}
	}
	for i := last - 1; i > 0; i-- {
		right[i] = strings.LastIndex(text[:right[i+1]-1], pieces[i])
	}
	var spans []span
	open := span{start: len(pieces[0])}
	for i := 1; i <= last; i++ {
		if open.label += labels[i-1]; i == last || pieces[i] != "" && left[i] == right[i] {
			open.end = left[i]
			spans, open = append(spans, open), span{start: left[i] + len(pieces[i])}
		}
	}
	return spans
}

// apply replaces spans with their labels. Spans that overlap become one, under the label of the first.
func apply(text string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end, strings.Compare(a.label, b.label)) })
	var masked strings.Builder
	at := 0
	for _, s := range spans {
		if s.start >= at {
			masked.WriteString(text[at:s.start] + s.label)
		}
		at = max(at, s.end)
	}
	return masked.String() + text[at:]
}
