package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/guardrail/internal/subject"
)

const (
	mostFindings = 10000
	grounding    = "GROUNDING"
	relevance    = "RELEVANCE"
)

// hit is a finding: in a field, in an image, or about the whole.
type hit struct {
	rule         *rule
	kind, action string
	field        *subject.Field
	span         subject.Span
	image        *subject.Image
	score        *float64
}

// measure is a score with the least that passes.
type measure struct {
	kind             string
	score, threshold float64
}

// record acts on a hit of the current rule.
func (r *run) record(h hit) {
	h.rule = r.rule
	if h.action == mask && (h.field == nil || h.field.Role == subject.File) {
		h.action = block // There is nowhere to put the mask.
	}
	if h.field != nil {
		h.field.Mark(h.span, h.action == mask)
	}
	if h.action == block && r.blocker == nil {
		r.blocker = new(h)
	} else if len(r.hits) >= mostFindings {
		r.omitted++
		return
	}
	r.hits = append(r.hits, h)
}

// Check applies the policies. The response lacks the text or the value, which the subject gives.
func (j Job) Check(ctx context.Context) (*guardrailv1.CheckResponse, error) {
	r := &run{Job: j}
	if err := r.apply(ctx, j.rules()); err != nil {
		return nil, err
	}
	verdict := &guardrailv1.CheckResponse{Blocked: new(r.blocker != nil), Findings: r.findings(), OmittedFindings: int32(r.omitted), Usage: j.Panel.Usage()}
	if h := r.blocker; h != nil {
		verdict.Check, verdict.Policy, verdict.Reason = h.rule.check, h.rule.policy, h.reason()
		return verdict, nil
	}
	verdict.Masked = j.Subject.Changed()
	for _, image := range j.Subject.Images {
		if !r.sawImages {
			verdict.Findings = append(verdict.Findings, &guardrailv1.Finding{Type: "UNCHECKED_IMAGE", Action: flag, Attachment: new(int32(image.Number))})
		}
	}
	return verdict, nil
}

func (h *hit) reason() string {
	switch {
	case h.score != nil:
		return fmt.Sprintf("the %s score of %.2f is below the threshold", strings.ToLower(h.kind), *h.score)
	case h.rule.check == "judge":
		return "the text does not meet the judge's criteria"
	case h.image != nil || h.field != nil && h.field.Role == subject.File:
		return "found " + h.kind + " in an attachment"
	}
	return "found " + h.kind
}

// findings lists the hits in the subject's order, with positions in code points.
func (r *run) findings() []*guardrailv1.Finding {
	if len(r.hits) == 0 {
		return nil
	}
	byField := map[*subject.Field][]hit{}
	for _, h := range r.hits {
		byField[h.field] = append(byField[h.field], h)
	}
	var findings []*guardrailv1.Finding
	for _, field := range append(slices.Clip(r.Subject.Fields), nil) {
		hits := byField[field]
		slices.SortStableFunc(hits, func(a, b hit) int { return a.span.Start - b.span.Start })
		at, counted := 0, 0
		for _, h := range hits {
			f := &guardrailv1.Finding{Type: h.kind, Check: h.rule.check, Action: h.action, Policy: h.rule.policy, Score: h.score}
			if h.image != nil {
				f.Attachment = new(int32(h.image.Number))
			}
			if field != nil {
				at, counted = h.span.Start, counted+utf8.RuneCountInString(field.Text[at:h.span.Start])
				f.Start, f.End = new(int32(counted)), new(int32(counted+utf8.RuneCountInString(field.Text[at:h.span.End])))
				f.Path, f.InKey = field.Path(), field.Role == subject.Key
				if field.Role == subject.File {
					f.Attachment = new(int32(field.Attachment))
				}
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// Score applies the rules that mask and those that score. A threshold that is not nil replaces theirs.
func (j Job) Score(ctx context.Context, threshold *float64) (*guardrailv1.ScoreResponse, error) {
	rules := slices.DeleteFunc(j.rules(), func(r *rule) bool { return !r.scores && r.action != mask })
	if !slices.ContainsFunc(rules, func(r *rule) bool { return r.scores }) {
		return nil, fault.Refused("NO_SCORING_RULE", "guardrail %s has no grounding or bedrock rule to score with", fault.Quote(j.Policies[0].Name))
	}
	r := &run{Job: j, scoring: true}
	if err := r.apply(ctx, rules); err != nil {
		return nil, err
	}
	scores := &guardrailv1.ScoreResponse{Usage: j.Panel.Usage()}
	lower := func(lowest **float64, score float64) {
		if *lowest == nil || score < **lowest {
			*lowest = &score
		}
	}
	for i, m := range r.measures {
		lower(&scores.Score, m.score)
		switch m.kind {
		case grounding:
			lower(&scores.Grounding, m.score)
		case relevance:
			lower(&scores.Relevance, m.score)
		}
		if threshold != nil {
			r.measures[i].threshold = *threshold
		}
	}
	worst := slices.MinFunc(r.measures, func(a, b measure) int { return cmp.Compare(a.score-a.threshold, b.score-b.threshold) })
	scores.Passed, scores.Threshold = new(worst.score >= worst.threshold), &worst.threshold
	return scores, nil
}
