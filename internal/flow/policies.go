package flow

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/compare"
)

func (r *reporter) checkGuardrail(policy *flowv1.GuardrailPolicy) {
	for i, rule := range policy.GetRules() {
		path := join("rules", i)
		switch check := rule.GetCheck().(type) {
		case *flowv1.GuardrailRule_Regex:
			if _, err := compare.New("regex", check.Regex.GetPattern(), false); err != nil {
				r.report(join(path, "regex.pattern"), "%v", err)
			}
		case *flowv1.GuardrailRule_PromptInjection, *flowv1.GuardrailRule_Judge, *flowv1.GuardrailRule_Grounding:
			if rule.GetAction() == "mask" {
				r.report(join(path, "action"), "this check judges the whole text, so it has nothing to mask; use block or flag")
			}
		}
	}
}

func (r *reporter) checkGlossary(glossary *flowv1.GlossaryDefinition) {
	first := map[string]string{}
	for i, entry := range glossary.GetTerms() {
		path := join(join("terms", i), "term")
		term := norm.NFC.String(cases.Fold().String(strings.Join(strings.Fields(entry.GetTerm()), " ")))
		switch earlier, repeated := first[term]; {
		case term == "":
			r.report(path, "term is missing or empty")
		case repeated:
			r.report(path, "the term %s is already defined on line %d", fault.Quote(entry.GetTerm()), r.doc.place(earlier).Line)
		default:
			first[term] = path
		}
	}
}
