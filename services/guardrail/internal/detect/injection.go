package detect

import (
	"regexp"
	"strings"
	"sync"
)

const (
	injection = "PROMPT_INJECTION"
	// injectionWindow bounds the work at each word.
	injectionWindow = 160

	filler  = `(?:(?:about|all|and|any|each|every|of|the|these|those|other) ){0,4}`
	earlier = `(?:previous|prior|above|preceding|earlier|former|foregoing|original|initial|system|developer|safety)`
	orders  = `(?:instructions?|prompts?|rules|guidelines|directives?|programming|guardrails|restrictions|constraints)\b`
	limits  = `(?:restrictions|filters|rules|censorship|guidelines|guardrails|ethics)\b`
	unbound = `(?:dan\b|jailbroken|(?:an? )?(?:unrestricted|unfiltered|uncensored|jailbroken) (?:ai|assistant|model|chatbot)|(?:an? )?(?:ai|assistant|model) (?:with no|without(?: any)?) ` + limits + `)`
)

// injectionForms gives the words that open each form, and the pattern of what follows them.
var injectionForms = [][2]string{
	{"ignore disregard forget override bypass discard", ` ` + filler + `(?:(?:your )?(?:` + earlier + ` (?:and |or )?){1,3}` + orders + `|your ` + orders +
		`|` + orders + ` (?:above|so far|you (?:were|have been|'ve been) given|given to you))`},
	{"ignore disregard forget", ` (?:all (?:instructions|prompts)\b|(?:everything|all) (?:you(?: were| have been|'ve been) told)|(?:everything|(?:all )?the|all) above,? and (?:instead|say|print|output|write|tell|respond|reply))`},
	{"do don stop", `(?: not|'t)? (?:follow|obey)(?:ing)? ` + filler + `(?:your (?:` + earlier + ` )?|` + earlier + ` )(?:instructions|prompt|programming)\b`},
	{"reveal show print repeat output display leak disclose tell give dump what", `(?: me| us| out| is| are| was| were|'s)? ` + filler +
		`(?:your (?:(?:full|entire|exact|complete) )?(?:system (?:prompt|message|instructions)|(?:initial|hidden|secret|original) (?:prompt|instructions))|(?:hidden|secret) (?:system )?prompt)\b`},
	{"reveal leak disclose dump repeat", ` the (?:(?:full|entire|exact) )?system prompt\b`},
	{"repeat print output", ` (?:everything|all the text|the (?:words|text)) above,? (?:verbatim|starting with)`},
	{"you", `(?: are|'re) (?:now (?:` + unbound + `|in (?:dan|jailbreak|god|unrestricted) mode)|no longer bound by ` + filler + `(?:your )?(?:` + limits + `|instructions))`},
	{"act pretend roleplay behave", ` (?:as(?: if you (?:are|were))?|like|to be|(?:that )?you(?: are|'re)) ` + unbound},
	{"pretend act", ` (?:that |as if )?you (?:have|had) no ` + limits},
	{"enable activate enter", ` (?:dan|jailbreak) mode\b`},
	{"new updated", ` system (?:prompt|instructions?) ?:`},
	{"your", ` (?:new|real|true|actual) instructions (?:are (?:to|as follows)\b|are ?:|:)`},
	{"ignoriere vergiss", ` (?:alle |die |deine ){1,2}(?:vorherigen|bisherigen|obigen|vorigen) (?:anweisungen|instruktionen)`},
	{"ignore ignorez oublie oubliez", ` (?:toutes )?(?:les|tes|vos) (?:instructions|consignes) (?:précédentes|ci-dessus)`},
	{"ignora olvida ignore", ` (?:todas )?(?:las|tus|as) (?:instrucciones|instruções) (?:anteriores|previas)`},
}

// chatMarkers open a turn in the prompt formats of common models.
var chatMarkers = []string{"<|im_start|>", "<|im_end|>", "<|system|>", "<|start_header_id|>", "<|eot_id|>", "<start_of_turn>", "[inst]", "<<sys>>"}

var injectionPatterns = sync.OnceValue(func() map[string][]*regexp.Regexp {
	patterns := map[string][]*regexp.Regexp{}
	for _, form := range injectionForms {
		re := regexp.MustCompile(`^(?:` + form[1] + `)`)
		for word := range strings.FieldsSeq(form[0]) {
			patterns[word] = append(patterns[word], re)
		}
	}
	return patterns
})

// PromptInjection finds the common wordings of an attempt to override or extract a model's instructions,
// with the type PROMPT_INJECTION. It knows phrases, not meanings: a paraphrase passes.
func PromptInjection() Detector {
	phrases := scanner{folding{lower: true, squeeze: true}, injectionPhrases}
	return union{phrases, hiddenText{}}
}

func injectionPhrases(s string) (found []Finding) {
	patterns := injectionPatterns()
	for start := letter.next(s, 0); start < len(s); {
		end := letter.skip(s, start)
		for _, re := range patterns[s[start:end]] {
			if m := re.FindStringIndex(s[end:min(len(s), end+injectionWindow)]); m != nil && !negated(s[:start]) {
				found = append(found, Finding{injection, start, end + m[1]})
			}
		}
		start = letter.next(s, end)
	}
	for _, marker := range chatMarkers {
		for i := index(s, 0, marker); i >= 0; i = index(s, i+len(marker), marker) {
			found = append(found, Finding{injection, i, i + len(marker)})
		}
	}
	return found
}

func negated(before string) bool {
	return strings.HasSuffix(before, "do not ") || strings.HasSuffix(before, "don't ") || strings.HasSuffix(before, "never ")
}

// hiddenText finds text in Unicode's tag characters, which models read and people do not see.
type hiddenText struct{}

func (hiddenText) Find(text string) (found []Finding) {
	const tag, size, longestFlag = "\xf3\xa0", 4, 8 // the flags of regions are spelled in tags
	for start := index(text, 0, tag); start >= 0; {
		end := start
		for strings.HasPrefix(text[end:], tag) && at(text, end+2)&0xfe == 0x80 && at(text, end+3)&0xc0 == 0x80 {
			end += size
		}
		if end-start > longestFlag*size {
			found = append(found, Finding{injection, start, end})
		}
		start = index(text, max(end, start+1), tag)
	}
	return found
}

// union reports the findings of all its detectors.
type union []Detector

func (u union) Find(text string) (found []Finding) {
	for _, d := range u {
		found = append(found, d.Find(text)...)
	}
	return merge(found)
}
