package importer

import (
	"math/rand/v2"
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/limits"
)

func TestWhatIsNoExportSaysSo(t *testing.T) {
	lim := limits.Default()
	lim.Nodes, lim.RequestBytes = 3, 1000
	for text, want := range map[string]string{
		"":                       "the file is empty",
		"Dear diary":             notKnown,
		`{"data": {"nodes": [`:   "line 1 cannot be read",
		strings.Repeat("[", 500): notKnown,
		`{"nodes": [{"typeVersion": 1}], "connections": {}}`: "n8n",
		`{"nodes": [{"data": {"inputParams": []}}]}`:         "Flowise",
		"name: f\nnodes: [{name: S, start: {}}]":             "a Headrace file",
		`{"data": {"nodes": [], "edges": []}}`:               "has no components",
		`{"data": {"nodes": [{}, {}, {}, {}], "edges": []}}`: "--max-nodes",
		`{"name": "` + strings.Repeat("a", 1000) + `"}`:      "--max-request-bytes",
	} {
		if _, err := Import(&flowv1.Source{Text: text}, lim); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

// chain is a draft of a start, one transform for each title, and an output.
func chain(fields func(d *draft.Draft) []any, titles ...string) *draft.Draft {
	d := draft.New(titles[0], "")
	d.Add(nil, d.NodeName("Start"), "start", nil)
	for _, title := range titles {
		pairs := fields(d)
		d.Add(d.Entry(title, title, "t"), d.NodeName(title), "transform", draft.Fields(pairs...))
	}
	d.Add(nil, d.NodeName("Done"), "output", nil)
	return d
}

func TestANodeThatDoesNotValidateBecomesUnsupported(t *testing.T) {
	d := chain(func(*draft.Draft) []any { return []any{"template", "{{ missing }}"} }, "Bad")
	text, err := validText(d, limits.Default())
	if err != nil || !strings.Contains(text, "unsupported:") || d.Entries[0].Fidelity != draft.Unsupported || !strings.Contains(d.Entries[0].Notes[0], "missing") {
		t.Errorf("%v, %+v and\n%s", err, d.Entries[0], text)
	}
}

func TestAnyTextSurvivesAsATitleACommentAndAValue(t *testing.T) {
	random, lim := rand.New(rand.NewPCG(3, 0)), limits.Default()
	pieces := []string{
		"{", "}", "{{", "{%", "{#", "\\", "input", "current", " ", "\n", "\n", "\r", "\t", "#", ": ", ":", "- ", "'", `"`, "---", "null", "1", "a", ".",
		"名前", "नमस्ते", "é", "e\u0301", "🙂\uFE0F", "\u2028", "\u0085", "\u00a0", "\uFEFF", "\x01", "|", ",", "~",
	}
	for range 2000 {
		text := ""
		for range 1 + random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		d := chain(func(d *draft.Draft) []any {
			last := draft.Ref(d.Nodes[len(d.Nodes)-1].Name, "output")
			if len(d.Nodes) == 2 {
				return []any{"template", draft.Join(draft.Literal(text), last).Template()}
			}
			return []any{"value", draft.Join(draft.Literal(text), last, draft.Literal(text))}
		}, text, text, text)
		d.Comments, d.Nodes[1].Comment = []string{text}, text
		d.Nodes[1].Settings.Set("on_error", "default").Set("default_value", draft.Fields("list", []string{text}))
		d.Nodes[3].Fields = draft.Fields("template", draft.Literal(text).Template())
		file, _ := d.YAML()
		if faults := validate(file, lim); len(faults) > 0 {
			t.Fatalf("%q: %v in\n%s", text, faults, file)
		}
		documents, _ := flow.Parse(&flowv1.Source{Text: file}, lim)
		if got := documents[0].Proto.GetFlow().GetNodes()[3].GetTransform().GetTemplate(); got != draft.Literal(text).Template() {
			t.Fatalf("%q was read back as %q from\n%s", text, got, file)
		}
	}
}
