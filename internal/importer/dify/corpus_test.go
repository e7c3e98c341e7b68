//go:build corpus

package dify_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/importtest"
	"github.com/headrace-dev/headrace/internal/value"
)

func TestCorpus(t *testing.T) {
	testenv.Sandbox(t)
	ran, all := importtest.Corpus{Pattern: "dify/*.yml", Prepare: func(b *importtest.Bench, text string) string {
		export := parseExport(t, text)
		for _, n := range export.Get("workflow", "graph", "nodes").List() {
			switch data := n.Get("data"); data.Get("type").String() {
			case "code":
				standIn(b, data)
			case "agent":
				if !data.Get("agent_parameters", "mcp_server").Empty() {
					b.Web = echoServer().ServeHTTP
				}
			case "knowledge-retrieval":
				name := importtest.Import(t, text).GetName() + "-knowledge"
				b.Run("name: fill\nnodes: [{name: S, start: {}}, {name: I, ingest: {knowledge_base: "+name+"}}, {name: O, output: {}}]", "A question, and some text.")
			}
		}
		return string(value.JSON(export.Value))
	}}.Try(t)
	if 4*ran < 3*all {
		t.Errorf("only %d of %d ran", ran, all)
	}
}

// standIn gives a code node a script that returns a value of the right type for each of its outputs.
func standIn(b *importtest.Bench, data draft.Any) {
	outputs := draft.Fields()
	for _, name := range data.Get("outputs").Keys() {
		kind, isList := strings.CutPrefix(data.Get("outputs", name, "type").String(), "array[")
		v := b.Sample(name, draft.Any{Value: draft.Fields("type", strings.TrimSuffix(kind, "]"))})
		if outputs.Set(name, v); isList {
			outputs.Set(name, []value.Value{v, v})
		}
	}
	data.Value.(*value.Object).Set("code_language", "python3").Set("code", "def main(**inputs):\n    return json.loads("+draft.Quote(string(value.JSON(outputs)))+")\n")
}

func TestCorpusDamaged(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("HEADRACE_CORPUS"), "dify/*.yml"))
	for _, path := range paths {
		mutate(t, path, 30)
	}
}
