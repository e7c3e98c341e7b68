package tree_test

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzRead(f *testing.F) {
	for _, text := range []string{
		"a: &x [1, -.5, 1e3, 0x1f, +1, 1., 007, true, ~, \"é\"]\nb: *x\n---\n? c\n: |\n  text\n", "\uFEFFbase: &b {x: 1}\r\nmore: {<<: *b, y: !!str 2}\r\n",
		`{"a": [9007199254740993, null], "a": "\ud83d\ude00"}`, "a: [\n", "a: \"x\u2028y\u0085z\u2029\"\nb: !other-line-ends 1", "a: 'x\n...\n", "--- a\n--- # c\n- b: >-\n    c",
	} {
		f.Add(text)
	}
	lim := tree.Limits{Nesting: 20, Bytes: 1 << 16, Documents: 5}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		fuzzing.Bounded(t, len(text))
		documents, problems := tree.Read("f", text, lim)
		for _, p := range problems {
			if !fuzzing.Inside(text, p.Line, p.Column) || p.Message == "" || !utf8.ValidString(p.Message) {
				t.Fatalf("%q has the problem %d:%d: %q", text, p.Line, p.Column, p.Message)
			}
		}
		if len(problems) > 0 {
			return
		}
		for _, d := range documents {
			written := value.JSON(d.Root.Value())
			if _, err := value.Parse(written); err != nil {
				t.Fatalf("%q gives %s: %v", text, written, err)
			}
			// The registry stores a document's text, and reads it again for each run.
			for _, same := range []string{d.Text, string(written)} {
				again, problems := tree.Read("f", same, tree.Limits{Nesting: lim.Nesting, Bytes: 1 << 20, Documents: 1})
				if len(problems) > 0 || len(again) != 1 || !bytes.Equal(value.JSON(again[0].Root.Value()), written) {
					t.Fatalf("%q gives %s, but %q does not: %v", text, written, same, problems)
				}
			}
		}
	})
}
