//go:build corpus

package load_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The expected texts come from other parsers, so words and their order are compared, not layout.
func TestCorpusDocuments(t *testing.T) {
	folder := filepath.Join(os.Getenv("HEADRACE_CORPUS"), "documents")
	paths, _ := filepath.Glob(filepath.Join(folder, "expected", "*.md"))
	if len(paths) == 0 {
		t.Fatal("HEADRACE_CORPUS has no documents/expected/*.md")
	}
	words := regexp.MustCompile(`[\pL\pN]+`)
	// A chart is a caption, a picture, its type and a copy of the cells that it draws. Pictures are not read.
	pictures := regexp.MustCompile(`(?m)(^'.*\n\n)?<!-- image -->(\n\n\w+ chart\n\n(\|.*\n?)+)?`)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".md")
		expected, _ := os.ReadFile(path)
		data, _ := os.ReadFile(filepath.Join(folder, name))
		doc, err := loader.Extract(t.Context(), name, "", data)
		if err != nil {
			t.Fatal(err)
		}
		want, got := words.FindAllString(pictures.ReplaceAllString(string(expected), ""), -1), words.FindAllString(doc.Text, -1)
		shared := inOrder(want, got)
		present := inOrder(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
		ordered := 98
		if doc.Pages != nil { // Columns of a page may be read one by one, or straight across.
			ordered = 85
		}
		t.Logf("%s: %d of %d words in order, among %d", name, shared, len(want), len(got))
		if present*100 < max(len(want), len(got))*97 || shared*100 < len(want)*ordered {
			t.Errorf("%s: too far from the expected text:\n%s", name, doc.Text)
		}
	}
}

// inOrder is the length of the longest common subsequence.
func inOrder(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, word := range a {
		diagonal := 0
		for j := range b {
			if word == b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], max(diagonal, row[j], row[j+1])
		}
	}
	return row[len(b)]
}
