package flow

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/compare"
)

const longestWord = 256

var (
	bedrockID      = regexp.MustCompile(`^([a-z0-9]+|arn:aws(-[^:]+)?:bedrock:[a-z0-9-]+:[0-9]{12}:guardrail/[a-z0-9]+)$`)
	bedrockVersion = regexp.MustCompile(`^([1-9][0-9]{0,7}|DRAFT)$`)
)

// GuardrailRef returns the reference in a policy's name, which may end in #INHOUSE or #BEDROCK.
func GuardrailRef(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, "#INHOUSE"), "#BEDROCK")
}

func (r *reporter) checkGuardrail(policy *flowv1.GuardrailPolicy) {
	for i, rule := range policy.GetRules() {
		path := join("rules", i)
		switch check := rule.GetCheck().(type) {
		case *flowv1.GuardrailRule_Pii:
			r.checkPII(join(path, "pii"), check.Pii)
		case *flowv1.GuardrailRule_Words:
			for j, word := range check.Words.GetList() {
				if word != "" && !strings.ContainsFunc(word, func(c rune) bool { return !unicode.IsSpace(c) && !unicode.Is(unicode.Cf, c) }) {
					r.report(join(join(path, "words.list"), j), "this entry is blank")
				} else if utf8.RuneCountInString(word) > longestWord {
					r.report(join(join(path, "words.list"), j), "this entry is longer than %d characters", longestWord)
				}
			}
		case *flowv1.GuardrailRule_Bedrock:
			if id := check.Bedrock.GetId(); id != "" && !bedrockID.MatchString(id) {
				r.report(join(path, "bedrock.id"), "give the guardrail's ID, in small letters and digits, or its ARN; not its name")
			}
			if version := check.Bedrock.GetVersion(); version != "" && !bedrockVersion.MatchString(version) {
				r.report(join(path, "bedrock.version"), "the version must be a number from 1, or DRAFT")
			}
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

func (r *reporter) checkPII(path string, check *flowv1.PiiCheck) {
	named := slices.IndexFunc(check.GetEntities(), func(entity string) bool { return entity == "PERSON" || entity == "LOCATION" })
	switch helped := check.GetModel() != "" || check.GetAnalyzer() != ""; {
	case check.GetModel() != "" && check.GetAnalyzer() != "":
		r.report(join(path, "analyzer"), "give model or analyzer, not both")
	case named >= 0 && !helped:
		r.report(join(join(path, "entities"), named), "no pattern finds %s; name a model or a Presidio analyzer in this rule", check.GetEntities()[named])
	case named < 0 && helped && len(check.GetEntities()) > 0:
		r.report(join(path, "entities"), "a model or an analyzer finds only PERSON and LOCATION, and neither is listed")
	case check.GetLanguage() != "" && check.GetAnalyzer() == "":
		r.report(join(path, "language"), "language needs an analyzer")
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
