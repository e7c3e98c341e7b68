package dify_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/importer"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// place is one value within an export, and the way to replace it.
type place struct {
	held value.Value
	set  func(value.Value)
}

func placesIn(v value.Value) (places []place) {
	if object, is := v.(*value.Object); is {
		for key, item := range object.All() {
			places = append(append(places, place{item, func(v value.Value) { object.Set(key, v) }}), placesIn(item)...)
		}
	}
	items, _ := v.([]value.Value)
	for i, item := range items {
		places = append(append(places, place{item, func(v value.Value) { items[i] = v }}), placesIn(item)...)
	}
	return places
}

func parseExport(t *testing.T, text string) draft.Any {
	lim := limits.Default()
	documents, problems := tree.Read("export", text, tree.Limits{Nesting: lim.Nesting, Bytes: lim.FlowBytes, Documents: 1})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return draft.Any{Value: documents[0].Root.Value()}
}

// mutate imports damaged copies of an export. Each must be refused with a reason, or give a file, which Import has
// validated, and a report that has every node.
func mutate(t *testing.T, path string, rounds int) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	odd := []value.Value{nil, "", true, value.Int(-1), value.Number("1e99"), []value.Value{}, `\{{#sys.query#}} {x} {% {{#no.such#}}`, "{{#context#}}", "error", "loop", "a.b"}
	random, refused := rand.New(rand.NewPCG(11, uint64(len(text)))), 0
	for range rounds {
		export := parseExport(t, string(text))
		places := placesIn(export.Value)
		for range 1 + random.IntN(3) {
			other, _ := value.Parse(value.JSON(places[random.IntN(len(places))].held))
			places[random.IntN(len(places))].set([]value.Value{other, odd[random.IntN(len(odd))]}[random.IntN(2)])
		}
		damaged := string(value.JSON(export.Value))
		imported, err := importer.Import(&flowv1.Source{Text: damaged}, limits.Default())
		if reason := fault.Reason(err); err != nil {
			if refused++; reason != importer.ReasonInvalidExport && reason != importer.ReasonUnknownFormat {
				t.Fatalf("%v, for %s", err, damaged)
			}
			continue
		}
		for _, n := range export.Get("workflow", "graph", "nodes").List() {
			reported := slices.ContainsFunc(imported.GetNodes(), func(r *registryv1.ImportedNode) bool {
				return r.GetId() == n.Get("id").String() && len(r.GetNodes())+len(r.GetNotes()) > 0
			})
			if !reported && !slices.Contains([]string{"", "iteration-start", "loop-start"}, n.Get("data", "type").String()) {
				t.Fatalf("the node %s is dropped silently from %s", n.Get("id"), damaged)
			}
		}
	}
	if refused > rounds/3 {
		t.Errorf("%d of %d copies of %s were refused", refused, rounds, path)
	}
}

func TestDamagedExports(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.yml")
	for _, path := range paths {
		mutate(t, path, 150)
	}
}
