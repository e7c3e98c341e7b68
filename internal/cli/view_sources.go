package cli

import (
	"encoding/json"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/cite"
)

// mostUncited is how many sources are listed under an answer that cites none.
const mostUncited = 10

// listSources names the sources that a run's answer cites. They go to standard error, which leaves the answer alone on standard output.
func (v *view) listSources(run *executorv1.Run) {
	var sources []struct {
		DocumentID string          `json:"document_id"`
		Metadata   json.RawMessage `json:"metadata"`
	}
	if json.Unmarshal([]byte(run.GetSourcesJson()), &sources) != nil {
		return
	}
	heading, numbers := "Sources:", cite.Cited(run.GetOutputJson(), len(sources))
	if len(numbers) == 0 {
		heading = "Retrieved, but not cited:"
		for i := range min(len(sources), mostUncited) {
			numbers = append(numbers, i+1)
		}
	}
	v.say("%s", heading)
	for _, n := range numbers {
		v.say("[%d] %s", n, oneLine(place(sources[n-1].DocumentID, string(sources[n-1].Metadata))))
	}
}
