package headrace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// Decode reads a field such as a run's OutputJson. A number that goes into an any becomes a
// json.Number, which keeps its digits. An empty field reads as null.
func Decode(field string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(field, "null")))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func encode(value any) (string, error) {
	if value == nil {
		return "", nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("headrace: %w", err)
	}
	return string(text), nil
}

// Transcript puts streamed text together, and drops what a restart event voids. The zero value is ready.
type Transcript struct {
	pieces []*executorv1.Text
}

// Add takes any event.
func (t *Transcript) Add(event *executorv1.Event) {
	if piece := event.GetText(); piece != nil {
		t.pieces = append(t.pieces, piece)
	} else if void := event.GetRestart(); void != nil {
		t.pieces = slices.DeleteFunc(t.pieces, func(piece *executorv1.Text) bool { return piece.GetStep() == void.GetStep() })
	}
}

// Text returns the text so far of the output node with this name, or of all for "", in the order in which it came.
func (t *Transcript) Text(output string) string {
	var text strings.Builder
	for _, piece := range t.pieces {
		if output == "" || piece.GetOutput() == output {
			text.WriteString(piece.GetText())
		}
	}
	return text.String()
}
