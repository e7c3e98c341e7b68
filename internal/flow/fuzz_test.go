package flow_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

func FuzzWhatLinksCompiles(f *testing.F) {
	for _, source := range append(manualExamples(f), clean, cleanJSON, everyKind, overriding("Ask~prompt: x"), randomModel(7).source(1, "error")) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		fuzzing.Bounded(t, len(source))
		holdsTogether(t, source)
	})
}

// Leaving out each word in turn reaches the half-read documents that random bytes seldom make.
func TestDamagedFilesHoldTogether(t *testing.T) {
	for _, source := range []string{clean, everyKind, overriding("Ask~prompt: x"), graph("Start>L L:item>B B>L L:done>Done", loop("L"), reads("B", "{L.item}"))} {
		for _, at := range word.FindAllStringIndex(source, -1) {
			for _, instead := range []string{"", "[]", "zz"} {
				holdsTogether(t, source[:at[0]]+instead+source[at[1]:])
			}
		}
	}
}

var word = regexp.MustCompile(`[\pL\pN_]+|\{[^{}]*\}`)

func holdsTogether(t *testing.T, source string) {
	lim := limits.Default()
	documents, faults := flow.Parse(&flowv1.Source{Text: source}, lim)
	if len(documents)+len(faults) == 0 {
		t.Fatalf("neither documents nor faults in %q", source)
	}
	for _, d := range documents {
		flow.Mermaid(d, lim)
		bundle, found, _ := flow.Link(d, nothing, lim)
		if faults = append(faults, found...); bundle == nil {
			if len(faults) == 0 {
				t.Fatalf("neither a bundle nor a fault for %q", source)
			}
			continue
		}
		loaded := &flowv1.Bundle{}
		stored, err := proto.Marshal(bundle)
		if err == nil {
			err = proto.Unmarshal(stored, loaded)
		}
		if err == nil {
			_, err = flow.Compile(loaded)
		}
		if err != nil {
			t.Fatalf("%q links, but: %v", source, err)
		}
	}
	for _, f := range faults {
		if !fuzzing.Inside(source, int(f.GetLine()), int(f.GetColumn())) || !utf8.ValidString(f.GetMessage()) || strings.Contains(f.GetMessage(), "%!") && !strings.Contains(source, "%") {
			t.Fatalf("%q has the malformed fault %v", source, f)
		}
	}
}
