package draft

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/headrace-dev/headrace/internal/value"
)

// longestInline is the width up to which a list or object stands on one line.
const longestInline = 80

var (
	// plainShaped matches text that reads back as itself without quotes, in braces too.
	plainShaped = regexp.MustCompile(`^[\pL_/]([\pL\pM\pN_ ./()@+=-]|:[^\s,\[\]{}])*$`)
	keywords    = []string{"true", "false", "null", "yes", "no", "on", "off"}
)

// Span is the lines of the file that hold a node.
type Span struct {
	Flow        *Flow
	Node        *Node
	First, Last int
}

// writer lays the file out itself: YAML libraries give up block scalars for text with an emoji or a space at a line's end.
type writer struct {
	draft *Draft
	lines []string
	spans []Span
}

// YAML writes the file without the export's secrets, and says where each node stands in it.
func (d *Draft) YAML() (string, []Span) {
	w := &writer{draft: d}
	for i, f := range d.Flows() {
		if i > 0 {
			w.lines = append(w.lines, "---")
		}
		w.flow(f)
	}
	for _, doc := range d.documents {
		w.lines = append(w.lines, "---")
		w.object("", "", Fields("kind", doc.Kind, "name", doc.Name))
		w.object("", "", doc.Fields)
	}
	return strings.Join(w.lines, "\n") + "\n", w.spans
}

func (w *writer) flow(f *Flow) {
	for _, comment := range f.Comments {
		w.comment("", comment)
		w.lines = append(w.lines, "")
	}
	w.object("", "", Fields("name", f.Name, "description", strings.TrimSpace(f.Description)))
	w.object("", "", f.Settings)
	w.lines = append(w.lines, "nodes:")
	for _, n := range f.Nodes {
		w.comment("  ", n.Comment)
		first := len(w.lines) + 1
		w.object("  - ", "    ", Fields("name", n.Name).Set(n.Kind, n.Fields))
		w.object("    ", "    ", n.Settings)
		if p := n.Position; p != nil {
			w.object("    ", "    ", Fields("position", Fields("x", math.Round(p.X), "y", math.Round(p.Y))))
		}
		w.spans = append(w.spans, Span{f, n, first, len(w.lines)})
	}
	if len(f.Edges) > 0 {
		w.lines = append(w.lines, "edges:")
	}
	for _, e := range f.Edges {
		w.lines = append(w.lines, "  - "+w.inline(Fields("from", e.From, "port", e.Port, "to", e.To)))
	}
}

func (w *writer) comment(indent, text string) {
	for line := range strings.Lines(strings.TrimSpace(w.draft.Scrub(text))) {
		line = strings.Map(func(r rune) rune {
			if !printable(r) {
				return ' '
			}
			return r
		}, line)
		w.lines = append(w.lines, strings.TrimRight(indent+"# "+line, " \t\n"))
	}
}

// object writes the fields a line each. The first line starts with lead, and the others with indent.
func (w *writer) object(lead, indent string, fields *value.Object) {
	for key, v := range fields.All() {
		w.value(lead+w.inline(key)+":", indent+"  ", v)
		lead = indent
	}
}

// value writes v after head, which ends in a colon or a dash.
func (w *writer) value(head, indent string, v any) {
	v = plain(v)
	if text, is := v.(string); is {
		w.text(head, indent, w.draft.Scrub(text))
		return
	}
	if line := w.inline(v); !(Any{v}).IsList() && !(Any{v}).IsObject() || len(line) <= longestInline && !strings.Contains(line, `\n`) {
		w.lines = append(w.lines, head+" "+line)
		return
	}
	if fields, is := v.(*value.Object); is && strings.HasSuffix(head, "-") {
		w.object(head+" ", indent, fields)
		return
	}
	w.lines = append(w.lines, head)
	if fields, is := v.(*value.Object); is {
		w.object(indent, indent, fields)
	}
	for _, item := range (Any{v}).List() {
		w.value(indent+"-", indent+"  ", item.Value)
	}
}

func (w *writer) text(head, indent, text string) {
	body := strings.TrimSuffix(text, "\n")
	if !strings.Contains(body, "\n") || strings.TrimSpace(body) == "" || strings.ContainsFunc(body, func(r rune) bool { return !printable(r) }) {
		w.lines = append(w.lines, head+" "+scalar(text))
		return
	}
	header := " |"
	if strings.ContainsAny(body[:1], " \t\n") {
		header += "2"
	}
	if body == text {
		header += "-"
	} else if strings.HasSuffix(body, "\n") {
		header += "+"
	}
	w.lines = append(w.lines, head+header)
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			line = indent + line
		}
		w.lines = append(w.lines, line)
	}
}

func (w *writer) inline(v any) string {
	var parts []string
	switch v := plain(v).(type) {
	case string:
		return scalar(w.draft.Scrub(v))
	case []value.Value:
		for _, item := range v {
			parts = append(parts, w.inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Object:
		for key, item := range v.All() {
			parts = append(parts, w.inline(key)+": "+w.inline(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return string(value.JSON(v))
	}
}

func scalar(text string) string {
	switch {
	case plainShaped.MatchString(text) && !strings.HasSuffix(text, " ") && !strings.HasSuffix(text, ":") &&
		!strings.Contains(text, ": ") && !strings.Contains(text, "?") && !slices.Contains(keywords, strings.ToLower(text)) && allGraphic(text):
		return text
	case strings.ContainsAny(text, `"\`) && allGraphic(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // YAML knows each of Go's escapes.
}

func allGraphic(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}

// printable reports whether r may stand as it is in a block or a comment.
func printable(r rune) bool {
	return unicode.IsGraphic(r) || r == '\n' || r == '\t' || r >= '\u200B' && r <= '\u200D'
}
