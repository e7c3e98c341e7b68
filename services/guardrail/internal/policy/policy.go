// Package policy compiles guardrail policies and applies them.
package policy

import (
	"cmp"
	"context"
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/guardrail/internal/detect"
	"github.com/headrace-dev/headrace/services/guardrail/internal/judge"
)

// The actions.
const (
	block = "block"
	mask  = "mask"
	flag  = "flag"
)

// stage orders the steps of all policies: what is cheap first, and what masks before what only reads.
type stage int

const (
	inProcess stage = iota
	byAnalyzer
	byEntityModel
	byBedrock
	byJudge
)

// Policy is a compiled policy. Goroutines share it.
type Policy struct{ steps []step }

// step is a rule, or the part of it that belongs to one stage.
type step struct {
	stage         stage
	check, action string
	// scores says that it can give grounding scores.
	scores bool
	apply  func(context.Context, *run) error
}

// BuiltIn returns the policy that needs no publishing under this name, or nil.
func BuiltIn(name string) *flowv1.GuardrailPolicy {
	switch name {
	case "pii":
		return &flowv1.GuardrailPolicy{Rules: []*flowv1.GuardrailRule{{Action: mask, Check: &flowv1.GuardrailRule_Pii{Pii: &flowv1.PiiCheck{}}}}}
	case "secrets":
		return &flowv1.GuardrailPolicy{Rules: []*flowv1.GuardrailRule{{Check: &flowv1.GuardrailRule_Secrets{Secrets: &flowv1.SecretsCheck{}}}}}
	}
	return nil
}

// Compile prepares a definition's detectors.
func Compile(definition *flowv1.GuardrailPolicy) (*Policy, error) {
	p := &Policy{}
	for i, rule := range definition.GetRules() {
		if err := p.add(rule); err != nil {
			return nil, fault.Refused("GUARDRAIL_INVALID", "rules[%d]: %v", i, err)
		}
	}
	if len(p.steps) == 0 {
		return nil, fault.Refused("GUARDRAIL_INVALID", "it has no rules")
	}
	return p, nil
}

func (p *Policy) add(rule *flowv1.GuardrailRule) error {
	message := rule.ProtoReflect()
	field := message.WhichOneof(message.Descriptor().Oneofs().ByName("check"))
	if field == nil {
		return fault.Refused("GUARDRAIL_INVALID", "this server does not know its check")
	}
	add := func(at stage, apply func(context.Context, *run) error) {
		scores := rule.GetGrounding() != nil || rule.GetBedrock() != nil
		p.steps = append(p.steps, step{at, string(field.Name()), cmp.Or(rule.GetAction(), block), scores, apply})
	}
	local := func(detector detect.Detector, err error) error {
		add(inProcess, func(ctx context.Context, r *run) error { return r.detect(ctx, detector) })
		return err
	}
	switch check := rule.GetCheck().(type) {
	case *flowv1.GuardrailRule_Pii:
		patterns, named := entities(check.Pii)
		if check.Pii.GetAnalyzer() != "" {
			add(byAnalyzer, func(ctx context.Context, r *run) error { return r.analyze(ctx, check.Pii, named) })
		} else if len(named) > 0 {
			add(byEntityModel, func(ctx context.Context, r *run) error { return r.recognize(ctx, check.Pii.GetModel(), named) })
		}
		if len(patterns) > 0 {
			return local(detect.PII(patterns))
		}
	case *flowv1.GuardrailRule_Secrets:
		return local(detect.Secrets(), nil)
	case *flowv1.GuardrailRule_Words:
		return local(detect.Words(check.Words.GetList()))
	case *flowv1.GuardrailRule_Regex:
		return local(detect.Regex(check.Regex.GetPattern()))
	case *flowv1.GuardrailRule_PromptInjection:
		if model := check.PromptInjection.GetModel(); model != "" {
			add(byJudge, func(ctx context.Context, r *run) error {
				return r.judge(ctx, model, judge.NoInjection, "PROMPT_INJECTION")
			})
		}
		return local(detect.PromptInjection(), nil)
	case *flowv1.GuardrailRule_Judge:
		add(byJudge, func(ctx context.Context, r *run) error {
			return r.judge(ctx, check.Judge.GetModel(), check.Judge.GetCriteria(), "JUDGE")
		})
	case *flowv1.GuardrailRule_Grounding:
		add(byJudge, func(ctx context.Context, r *run) error { return r.ground(ctx, check.Grounding) })
	case *flowv1.GuardrailRule_Bedrock:
		add(byBedrock, func(ctx context.Context, r *run) error { return r.bedrock(ctx, check.Bedrock) })
	}
	return nil
}

// entities parts what a rule asks for into what patterns find and what needs a model or an analyzer.
func entities(check *flowv1.PiiCheck) (patterns, named []string) {
	if len(check.GetEntities()) == 0 {
		if check.GetModel() != "" || check.GetAnalyzer() != "" {
			named = []string{"PERSON", "LOCATION"}
		}
		return detect.Entities(), named
	}
	for _, entity := range check.GetEntities() {
		if slices.Contains(detect.Entities(), entity) {
			patterns = append(patterns, entity)
		} else {
			named = append(named, entity)
		}
	}
	return patterns, named
}
