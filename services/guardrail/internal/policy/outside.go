package policy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/guardrail/internal/bedrock"
	"github.com/headrace-dev/headrace/services/guardrail/internal/detect"
	"github.com/headrace-dev/headrace/services/guardrail/internal/judge"
	"github.com/headrace-dev/headrace/services/guardrail/internal/pieces"
	"github.com/headrace-dev/headrace/services/guardrail/internal/subject"
)

const defaultThreshold = 0.7

func (r *run) analyze(ctx context.Context, check *flowv1.PiiCheck, entities []string) error {
	analyzer, err := r.Outside.Analyzer(ctx, check.GetAnalyzer())
	if err != nil {
		return err
	}
	return r.findEntities(func(text string) ([]detect.Finding, error) {
		return analyzer.Find(ctx, text, cmp.Or(check.GetLanguage(), "en"), entities)
	})
}

func (r *run) recognize(ctx context.Context, model string, entities []string) error {
	return r.findEntities(func(text string) ([]detect.Finding, error) { return r.Panel.Entities(ctx, model, text, entities) })
}

func (r *run) findEntities(find func(text string) ([]detect.Finding, error)) error {
	view := r.Subject.View()
	if strings.TrimSpace(view.Text) == "" {
		return nil
	}
	found, err := find(view.Text)
	hits := make([]hit, len(found))
	for i, f := range found {
		hits[i] = hit{kind: f.Type, action: r.rule.action, span: spanOf(f)}
	}
	r.place(view, hits)
	return err
}

// place records hits whose spans are in a view, joining those that two pieces both reported.
// What they mask is masked in the context and the query too.
func (r *run) place(view *subject.View, hits []hit) {
	slices.SortStableFunc(hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.action, b.action), a.span.Start-b.span.Start)
	})
	masked := map[string]bool{}
	for i := 0; i < len(hits); {
		h := hits[i]
		for i++; i < len(hits) && hits[i].kind == h.kind && hits[i].action == h.action && hits[i].span.Start < h.span.End; i++ {
			h.span.End = max(h.span.End, hits[i].span.End)
		}
		placed := false
		for field, span := range view.Origins(h.span) {
			r.record(hit{kind: h.kind, action: h.action, field: field, span: span})
			placed = true
		}
		if !placed && h.action == block {
			r.record(hit{kind: h.kind, action: block})
		}
		if quote := view.Text[h.span.Start:h.span.End]; h.action == mask && !masked[quote] {
			masked[quote] = true
			for _, aside := range []*subject.Field{r.Subject.Context, r.Subject.Query} {
				for _, start := range (pieces.Piece{Text: aside.Text}).Locate(quote) {
					aside.Mark(subject.Span{Start: start, End: start + len(quote), Mask: h.span.Mask}, true)
				}
			}
		}
	}
}

func (r *run) material() judge.Material {
	return judge.Material{Text: r.Subject.Whole(), Context: r.Subject.Context.Masked(), Query: strings.TrimSpace(r.Subject.Query.Masked())}
}

func (r *run) judge(ctx context.Context, model, criteria, kind string) error {
	if slices.ContainsFunc(r.hits, func(h hit) bool {
		return h.kind == kind && h.rule.policy == r.rule.policy && h.field != nil && h.action == r.rule.action
	}) {
		return nil // The rule's patterns have said so already.
	}
	shown := r.material()
	for _, image := range r.Subject.Images {
		shown.Images = append(shown.Images, image.Attachment)
	}
	r.sawImages = true
	meets, err := r.Panel.Meets(ctx, model, criteria, shown)
	if err == nil && !meets {
		r.record(hit{kind: kind, action: r.rule.action})
	}
	return err
}

func (r *run) ground(ctx context.Context, check *flowv1.GroundingCheck) error {
	shown := r.material()
	if strings.TrimSpace(shown.Context) == "" {
		return fault.Invalid("CONTEXT_REQUIRED", "it needs a context to compare the text with")
	}
	threshold := defaultThreshold
	if check.Threshold != nil {
		threshold = check.GetThreshold()
	}
	all, err := r.Panel.Score(ctx, check.GetModel(), shown)
	note := func(kind string, score *float64) {
		if score == nil {
			return
		}
		if r.measures = append(r.measures, measure{kind, *score, threshold}); *score < threshold {
			r.record(hit{kind: kind, action: r.rule.action, score: score})
		}
	}
	for _, scores := range all {
		note(grounding, scores.Grounding)
		note(relevance, scores.Relevance)
	}
	return err
}

func (r *run) bedrock(ctx context.Context, check *flowv1.BedrockCheck) error {
	guardrail, err := r.Outside.Bedrock(ctx, check)
	if err != nil {
		return err
	}
	guardrail.Output = r.Output
	view, source := r.Subject.View(), ""
	if r.Output && strings.TrimSpace(r.Subject.Context.Text) != "" {
		source = r.Subject.Context.Masked()
	}
	results, err := guardrail.Text(ctx, view.Text, source, r.Subject.Query.Masked())
	if err != nil {
		return err
	}
	if r.scoring && !slices.ContainsFunc(results, func(result bedrock.Result) bool { return result.Score != nil }) {
		return fault.Refused("NO_VERDICT", "no score came back; enable the Bedrock guardrail's contextual grounding")
	}
	var placed []hit
	for _, result := range results {
		if result.Score != nil {
			r.measures = append(r.measures, measure{result.Type, *result.Score, result.Threshold})
		}
		if h := r.hitOf(result); result.End > 0 {
			placed = append(placed, h)
		} else if result.Score == nil || result.Blocked || *result.Score < result.Threshold {
			r.record(h)
		}
	}
	r.place(view, placed)
	r.sawImages = true
	for _, image := range r.Subject.Images {
		if results, err = guardrail.Image(ctx, image.Attachment); err != nil {
			return err
		}
		for _, result := range results {
			h := r.hitOf(result)
			h.image = &image
			r.record(h)
		}
	}
	return nil
}

// hitOf does as the Bedrock guardrail is set to, with Bedrock's own form of mask, unless the rule only flags.
func (r *run) hitOf(result bedrock.Result) hit {
	h := hit{kind: result.Type, action: flag, score: result.Score, span: subject.Span{Start: result.Start, End: result.End, Mask: "{" + result.Type + "}"}}
	switch {
	case r.rule.action == flag:
	case result.Blocked:
		h.action = block
	case result.Masked:
		h.action = mask
	}
	return h
}
