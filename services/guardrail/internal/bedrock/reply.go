package bedrock

import (
	"cmp"
	"errors"
	"slices"

	"github.com/headrace-dev/headrace/services/guardrail/internal/pieces"
)

const intervened = "GUARDRAIL_INTERVENED"

// Result is what one of the guardrail's filters said. With neither Blocked nor Masked, it only detected or scored.
type Result struct {
	Type            string
	Blocked, Masked bool
	// Start and End are bytes of the text, and both 0 where the filter judges the whole.
	Start, End int
	// Score is set for GROUNDING and RELEVANCE, also when they pass.
	Score     *float64
	Threshold float64
}

type reply struct {
	Action      string       `json:"action"`
	Assessments []assessment `json:"assessments"`
	Coverage    struct {
		Images struct {
			Guarded int `json:"guarded"`
		} `json:"images"`
	} `json:"guardrailCoverage"`
}

type assessment struct {
	Topics    filters `json:"topicPolicy"`
	Content   filters `json:"contentPolicy"`
	Words     filters `json:"wordPolicy"`
	Sensitive filters `json:"sensitiveInformationPolicy"`
	Grounding filters `json:"contextualGroundingPolicy"`
}

// filters has the lists of every kind of policy.
type filters struct {
	Topics   []filter `json:"topics"`
	Filters  []filter `json:"filters"`
	Custom   []filter `json:"customWords"`
	Managed  []filter `json:"managedWordLists"`
	Entities []filter `json:"piiEntities"`
	Regexes  []filter `json:"regexes"`
}

type filter struct {
	Type      string   `json:"type"`
	Name      string   `json:"name"`
	Match     string   `json:"match"`
	Action    string   `json:"action"`
	Detected  bool     `json:"detected"`
	Score     *float64 `json:"score"`
	Threshold *float64 `json:"threshold"`
}

func (f filter) result() Result {
	return Result{Type: cmp.Or(f.Name, f.Type, "WORD"), Blocked: f.Action == "BLOCKED", Masked: f.Action == "ANONYMIZED"}
}

// results reads the assessments. Masks are placed by what the filters matched, not
// taken from the reply's text, so that those of overlapping pieces can be joined.
func (r *reply) results(piece pieces.Piece) (results []Result, _ error) {
	if r.Action != intervened && r.Action != "NONE" {
		return nil, errors.New("the reply from Bedrock holds no verdict")
	}
	for _, a := range r.Assessments {
		for _, f := range a.Grounding.Filters {
			if f.Score == nil || f.Threshold == nil || *f.Score < 0 || *f.Score > 1 {
				return nil, errors.New("the reply from Bedrock lacks a grounding score")
			}
			result := f.result()
			result.Score, result.Threshold = f.Score, *f.Threshold
			results = append(results, result)
		}
		for _, f := range slices.Concat(a.Topics.Topics, a.Content.Filters, a.Words.Custom, a.Words.Managed, a.Sensitive.Entities, a.Sensitive.Regexes) {
			result, starts := f.result(), piece.Locate(f.Match)
			switch {
			case !result.Blocked && !result.Masked && !f.Detected:
			case starts == nil:
				// What should be masked and cannot be found must not pass.
				results = append(results, Result{Type: result.Type, Blocked: result.Blocked || result.Masked})
			default:
				for _, start := range starts {
					result.Start, result.End = start, start+len(f.Match)
					results = append(results, result)
				}
			}
		}
	}
	if r.Action == intervened && !slices.ContainsFunc(results, func(r Result) bool { return r.Blocked || r.Masked }) {
		results = append(results, Result{Type: intervened, Blocked: true})
	}
	return results, nil
}
