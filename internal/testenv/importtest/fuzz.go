package importtest

import (
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/importer"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
	"github.com/headrace-dev/headrace/internal/value"
)

// Fuzz rewires these exports and puts texts into them, starting from text. Each must be refused, or give one valid file every time.
func Fuzz(f *testing.F, text string, sources ...string) {
	lim := limits.Default()
	var exports []*tree.Node
	for i, source := range sources {
		documents, problems := tree.Read("export", source, tree.Limits{Nesting: lim.Nesting, Bytes: lim.FlowBytes, Documents: 1})
		if len(problems) > 0 {
			f.Fatal(problems)
		}
		exports = append(exports, documents[0].Root)
		f.Add(uint8(i), []byte{0, 40, 0, 0, 0, 61, 99, 7}, text)
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte, text string) {
		if !utf8.ValidString(text) {
			return
		}
		export := exports[int(which)%len(exports)].Value()
		fuzzing.Rewire(export, edits, text)
		source := &flowv1.Source{Text: string(value.JSON(export))}
		fuzzing.Bounded(t, len(source.GetText()))
		imported, err := importer.Import(source, lim)
		if err != nil {
			fuzzing.Refusal(t, err)
			return
		}
		documents, faults := flow.Parse(&flowv1.Source{Text: imported.GetText()}, lim)
		for _, d := range documents {
			_, found, _ := flow.Link(d, func(string, string) (*flow.Document, error) { return nil, nil }, lim)
			faults = append(faults, found...)
		}
		if len(faults) > 0 {
			t.Fatalf("%v in\n%s", faults, imported.GetText())
		}
		if _, err := proto.Marshal(imported); err != nil {
			t.Fatalf("the answer cannot be sent: %v", err)
		}
		if again, _ := importer.Import(source, lim); !proto.Equal(again, imported) {
			t.Fatalf("a second import of %s differs:\n%v\n%v", source.GetText(), imported, again)
		}
	})
}
