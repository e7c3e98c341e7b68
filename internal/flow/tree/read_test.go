package tree_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/value"
)

func read(text string) ([]tree.Document, []tree.Problem) {
	return tree.Read("f", text, tree.Limits{Nesting: 8, Bytes: 1000, Documents: 5})
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"[1e3, -.5, 1., +47, 0x1F, 1_000, 12:30, True, yes, '1', !!str 2]": `[1e3,-0.5,"1.","+47","0x1F","1_000","12:30",true,"yes","1","2"]`,
		"[{input}, {Ä node.x}, { a }, {a: }, { a: }, {'a'}, {}]":           `["{input}","{Ä node.x}","{a}",{"a":null},{"a":null},{"a":null},{}]`,
		"a: {x: }\n---\na: {x}\n--- [{y}]":                                 `{"a":{"x":null}} {"a":"{x}"} ["{y}"]`,
		"a: &a {x: 1, y: 1}\nb: {<<: [{x: 2}, *a], y: 3, '<<': 4}":         `{"a":{"x":1,"y":1},"b":{"y":3,"<<":4,"x":2}}`,
		"\uFEFFa: 1\n\uFEFF---\nb: |\n  ---\n---\n---":                     `{"a":1} {"b":"---\n"}`,
		`{"a":	"\ud83d\ude00\/"}`:                                          `{"a":"😀/"}`,
	} {
		documents, problems := read(text)
		var got []string
		for _, d := range documents {
			got = append(got, string(value.JSON(d.Root.Value())))
		}
		if strings.Join(got, " ") != want || problems != nil {
			t.Errorf("%q: got %s and %v", text, got, problems)
		}
	}
}

func TestProblems(t *testing.T) {
	for text, want := range map[string][2]string{
		"a:\n\tb: 1":               {"2:1", "; indent with spaces, not tabs"},
		"a: {input} and more":      {"1:12", `; text that starts with "{" needs quotes`},
		"```yaml\na: 1\n```":       {"1:1", "; remove the Markdown fence around the flow"},
		"a:\u00a01\nb: 2":          {"2:2", "a no-break space where YAML needs a plain one"},
		"a: Note: this":            {"1:8", `; text that holds ": " needs quotes`},
		"a: !important":            {"1:4", `unknown tag "!important"; text that starts with "!" needs quotes`},
		"a: 1\n---\nb: 'open\n":    {"4:1", "from line 3"},
		"a: {<<: 1}":               {"1:9", `"<<" merges mappings, not "1"`},
		"{\"é\": 1,\n \"é\": 2}":   {"2:2", `"é" is given twice; the first is on line 1`},
		"{\n\t\"a\": [1\n\t}":      {"3:2", "from line 2"},
		"a: &x 1\n---\nb: [1, *x]": {"3:8", "referenced"},
	} {
		_, problems := read(text)
		if len(problems) != 1 || fmt.Sprint(problems[0].Line, ":", problems[0].Column) != want[0] || !strings.HasSuffix(problems[0].Message, want[1]) {
			t.Errorf("%q: got %v, want %v", text, problems, want)
		}
	}
}

func TestABrokenDocumentHidesNoOther(t *testing.T) {
	documents, problems := read("a: [\n---\nb: 1\n")
	if len(problems) != 1 || len(documents) != 1 || documents[0].Root.Line != 3 {
		t.Errorf("got %v and %v", documents, problems)
	}
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	documents, _ := read("a: [1, {b: 2}]")
	root := documents[0].Root
	changed := root.With([]string{"a", "1", "c", "d"}, &tree.Node{Kind: tree.String, Text: "x"})
	if got := value.Text([]value.Value{root.Value(), changed.Value()}); got != `[{"a":[1,{"b":2}]},{"a":[1,{"b":2,"c":{"d":"x"}}]}]` {
		t.Errorf("got %s", got)
	}
}

func TestAPastedLineSeparatorMovesNothingBelowIt(t *testing.T) {
	lim := tree.Limits{Nesting: 5, Bytes: 1000, Documents: 2}
	documents, problems := tree.Read("f", "x: 1\n---\na: [\"one\u2028two\u0085\", three]\nb: {input}\nc: 1\n", lim)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	root := documents[1].Root
	if three, b := root.Child("a").Child("1"), root.Child("b"); three.Line != 3 || three.Column != 17 || b.Line != 4 || b.Text != "{input}" {
		t.Errorf("got %+v and %+v", three, b)
	}
	if _, problems = tree.Read("f", "a: |\n  one\u2028two\nb: 1\n", lim); len(problems) != 1 || problems[0].Line > 3 || !strings.Contains(problems[0].Message, "U+2028") {
		t.Errorf("got %+v", problems)
	}
}
