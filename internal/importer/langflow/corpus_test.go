//go:build corpus

package langflow_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

func TestCorpus(t *testing.T) {
	searched := regexp.MustCompile(`knowledge_base: ([\w-]+)`)
	ran, all := importtest.Corpus{
		Pattern: "langflow/*.json",
		Prepare: func(b *importtest.Bench, export string) string {
			b.Web = func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, "arxiv") {
					_, _ = io.WriteString(w, atomFeed)
					return
				}
				_, _ = io.WriteString(w, "The text of a page.")
			}
			return export
		},
		// An export holds no documents, so each knowledge base is given one.
		Arguments: func(b *importtest.Bench, text string) []string {
			for _, match := range searched.FindAllStringSubmatch(text, -1) {
				b.Run("{name: fill, nodes: [{name: S, start: {}}, {name: I, ingest: {knowledge_base: "+match[1]+"}}, {name: O, output: {}}]}", "A question, and its answer.")
			}
			return b.Arguments(text)
		},
	}.Try(t)
	if 4*ran < 3*all {
		t.Errorf("%d of %d ran, which is less than three in four", ran, all)
	}
}
