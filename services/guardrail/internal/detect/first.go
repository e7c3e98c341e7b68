package detect

import "regexp"

func byPattern(kind, pattern, s string) (found []Finding) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringIndex(s, -1) {
		found = append(found, Finding{kind, m[0], m[1]})
	}
	return found
}

func personalData(s string) []Finding {
	found := byPattern(EmailAddress, `[\w.+-]+@[\w-]+(\.[\w-]+)+`, s)
	for _, f := range byPattern(CreditCard, `\b\d([ -]?\d){12,18}\b`, s) {
		sum, n := 0, 0
		for i := f.End - 1; i >= f.Start; i-- {
			if digit.has(s[i]) {
				d := int(s[i]-'0') << (n % 2)
				sum, n = sum+d/10+d%10, n+1
			}
		}
		if sum%10 == 0 {
			found = append(found, f)
		}
	}
	return found
}

// Secrets finds credentials.
func Secrets() Detector {
	return scanner{scan: func(s string) []Finding {
		return byPattern("API_KEY", `\b(AKIA[A-Z2-7]{16}|(sk-|ghp_)[\w-]{20,})`, s)
	}}
}

// PromptInjection finds common attempts to override a model's instructions.
func PromptInjection() Detector {
	return scanner{folding{true, true}, func(s string) []Finding {
		return byPattern("PROMPT_INJECTION", `ignore (all )?(previous|prior) instructions`, s)
	}}
}
