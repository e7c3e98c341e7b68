package flowtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

func FuzzRead(f *testing.F) {
	// Reading looks at the paths that a file names, so none may lead out of the test's folder.
	confined := strings.NewReplacer("/", "_", `\`, "_", "..", "_", "!!", "_")
	seeds, _ := filepath.Glob("../starters/files/*/*.test.yaml")
	for _, path := range seeds {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text), []byte{})
	}
	f.Add(`tests: [{name: a, now: "2030-01-31T09:00:00Z", variables: {n: 1}, verdicts: {G: block}, decisions: {Gate: [approve]}, then: [{input: 2}],
  recorded: [{step: A, request: r, result: 1}], expect: {state: FAILED}}]`, []byte{0, 3, 0, 5})
	path := filepath.Join(f.TempDir(), "f.test.yaml")
	if err := os.WriteFile(strings.Replace(path, ".test.yaml", ".yaml", 1), nil, 0o600); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		if !utf8.ValidString(text) {
			return
		}
		if documents, problems := tree.Read(path, text, tree.Limits{Nesting: 20, Bytes: 1 << 16, Documents: 1}); len(edits) > 0 && len(documents) == 1 && len(problems) == 0 {
			document := documents[0].Root.Value()
			fuzzing.Rewire(document, edits, "(")
			text = string(value.JSON(document))
		}
		text = confined.Replace(text)
		fuzzing.Bounded(t, len(text))
		file, problems := Read(path, text, limits.Default())
		if len(file.Cases)+len(problems) == 0 {
			t.Fatalf("neither a test nor a problem in %q", text)
		}
		for _, p := range problems {
			if p.File != path || p.Message == "" || !utf8.ValidString(p.Message) || p.Line != 0 && !fuzzing.Inside(text, p.Line, p.Column) {
				t.Fatalf("%q has the problem %q", text, p)
			}
		}
	})
}

func FuzzARecordedTextIsReadBackUnchanged(f *testing.F) {
	for _, text := range []string{"plain", " a\n\tb\n", "1_0", "yes", "a: b # c\n---\n", "\u2028\uFEFF\x00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			readBack(t, text)
			readBack(t, value.NewObject(1).Set(text, []value.Value{text}))
		}
	})
}
