package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/services/guardrail/internal/detect"
	"github.com/headrace-dev/headrace/services/guardrail/internal/subject"
)

const (
	// A longer string has context of its own, and a longer key is no label.
	longestLabelled = 512
	// Shorter numbers that pass a card's checksum are too often times in milliseconds.
	shortestCardNumber = 14
)

// detect applies a detector to each text as it was sent, so that one rule's mask hides nothing from another.
func (r *run) detect(ctx context.Context, detector detect.Detector) error {
	for _, field := range r.Subject.Fields {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, found := range r.find(detector, field) {
			r.record(hit{kind: found.Type, action: r.rule.action, field: field, span: spanOf(found)})
		}
	}
	if r.rule.action == mask {
		for _, aside := range []*subject.Field{r.Subject.Context, r.Subject.Query} {
			for _, found := range detector.Find(aside.Text) {
				aside.Mark(spanOf(found), true)
			}
		}
	}
	return nil
}

func spanOf(found detect.Finding) subject.Span {
	return subject.Span{Start: found.Start, End: found.End, Mask: "<" + found.Type + ">"}
}

func (r *run) find(detector detect.Detector, field *subject.Field) []detect.Finding {
	pii := r.rule.check == "pii"
	if field.Role == subject.Number && pii {
		if len(field.Text) < shortestCardNumber || strings.ContainsAny(field.Text, "-.eE") {
			return nil
		}
		return slices.DeleteFunc(labelled(detector, field), func(f detect.Finding) bool { return f.Type != detect.CreditCard })
	}
	if pii || r.rule.check == "secrets" {
		return labelled(detector, field)
	}
	return detector.Find(field.Text)
}

// labelled adds what is found only beside the field's key, as in {"password": "…"}.
func labelled(detector detect.Detector, field *subject.Field) []detect.Finding {
	alone := detector.Find(field.Text)
	if field.Label == "" || len(field.Label)+len(field.Text) > longestLabelled {
		return alone
	}
	all, prefix := alone, field.Label+`: "`
	for _, f := range detector.Find(prefix + field.Text + `"`) {
		f.Start, f.End = max(f.Start-len(prefix), 0), min(f.End-len(prefix), len(field.Text))
		if f.Start < f.End && !slices.ContainsFunc(alone, func(a detect.Finding) bool { return a.Start < f.End && f.Start < a.End }) {
			all = append(all, f)
		}
	}
	return all
}
