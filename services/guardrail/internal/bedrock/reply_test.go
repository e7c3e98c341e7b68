package bedrock

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/services/guardrail/internal/pieces"
)

func TestAReplyThatIsNotUnderstoodIsNoPass(t *testing.T) {
	for _, body := range []string{
		`{}`,
		`{"action": "MAYBE"}`,
		`{"action": "GUARDRAIL_INTERVENED", "assessments": [{"newPolicy": {}}]}`,
		`{"action": "NONE", "assessments": [{"contextualGroundingPolicy": {"filters": [{"type": "GROUNDING", "threshold": 0.5, "action": "NONE"}]}}]}`,
		`{"action": "GUARDRAIL_INTERVENED", "assessments": [{"sensitiveInformationPolicy": {"piiEntities": [{"type": "NAME", "match": "absent", "action": "ANONYMIZED"}]}}]}`,
	} {
		var r reply
		if err := json.Unmarshal([]byte(body), &r); err != nil {
			t.Fatal(err)
		}
		if results, err := r.results(pieces.Piece{Text: "some text"}); err == nil && (len(results) != 1 || !results[0].Blocked) {
			t.Errorf("%s gave %+v", body, results)
		}
	}
}
