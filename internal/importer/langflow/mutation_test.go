package langflow_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/importer"
	"github.com/headrace-dev/headrace/internal/limits"
)

// places lists a setter for each value within v, and all its strings.
func places(v any, setters *[]func(any), texts *[]any) {
	switch v := v.(type) {
	case string:
		*texts = append(*texts, v)
	case []any:
		for i := range v {
			*setters = append(*setters, func(with any) { v[i] = with })
			places(v[i], setters, texts)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			*setters = append(*setters, func(with any) { v[key] = with })
			places(v[key], setters, texts)
		}
	}
}

// Values are replaced by odd ones, and by others of the export, which rewires it and changes the types of components.
func TestAMutatedExportGivesAValidFileOrARefusal(t *testing.T) {
	random, lim := rand.New(rand.NewPCG(11, 0)), limits.Default()
	seeds := []*canvas{branching("regex", "a"), cycle(), looping(), retrieval(), agents(), request(), rows("dataframe_output", "BatchRunComponent", "df", nil)}
	const rounds = 1000
	refused := 0
	for round := range rounds {
		var export any
		if err := json.Unmarshal([]byte(seeds[round%len(seeds)].String()), &export); err != nil {
			t.Fatal(err)
		}
		var setters []func(any)
		values := []any{nil, true, -1, 1e300, "", "{input} {{ x }} \\", "名前 ~.\x00\u2028", []any{}, []any{nil}, object{}, "LoopComponent", "ConditionalRouter", "Agent", "item"}
		odd := len(values)
		places(export, &setters, &values)
		for range 1 + random.IntN(12) {
			setters[random.IntN(len(setters))](values[random.IntN([]int{odd, len(values)}[random.IntN(2)])])
		}
		imported, err := importer.Import(&flowv1.Source{Text: encode(export)}, lim)
		if err != nil {
			if fault.Reason(err) != importer.ReasonUnknownFormat {
				refused++
				t.Log(round, err)
			}
			continue
		}
		documents, faults := flow.Parse(&flowv1.Source{Text: imported.GetText()}, lim)
		if len(faults) == 0 {
			_, faults, _ = flow.Link(documents[0], func(string, string) (*flow.Document, error) { return nil, nil }, lim)
		}
		if len(faults) > 0 {
			t.Fatalf("round %d: %v in\n%s", round, faults, imported.GetText())
		}
	}
	if refused > rounds/100 {
		t.Errorf("%d of %d were recognised and then refused", refused, rounds)
	}
}
