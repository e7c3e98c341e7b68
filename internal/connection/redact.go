package connection

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const redacted = "[redacted]"

// Redact removes the secret from text that will be stored or shown, also where any of
// its characters are JSON-escaped or percent-encoded. Redact first and shorten afterwards.
func (c *Connection) Redact(text string) string {
	text = Redact(text, c.secret)
	if isAWS(c.Type) {
		for _, part := range slices.Backward(strings.SplitN(c.secret, ":", 3)) {
			text = Redact(text, strings.TrimSpace(part))
		}
	}
	return text
}

// Redact does the same for any secret, which may be empty.
func Redact(text, secret string) string {
	if secret == "" {
		return text
	}
	text = strings.ReplaceAll(text, secret, redacted)
	if strings.Contains(text, `\`) {
		text = redactEncoded(text, secret, nextJSON)
	}
	if strings.Contains(text, "%") {
		text = redactEncoded(text, secret, nextPercent)
	}
	if strings.Contains(secret, " ") {
		text = redactEncoded(text, secret, nextForm)
	}
	return text
}

// decoder returns what the start of a text that is not empty stands for, and how many bytes that takes.
type decoder func(text string) (decoded string, size int)

func redactEncoded(text, secret string, next decoder) string {
	var clean strings.Builder
	kept := 0
	for i := 0; i < len(text); {
		if size := spelling(text[i:], secret, next); size > 0 {
			clean.WriteString(text[kept:i])
			clean.WriteString(redacted)
			i += size
			kept = i
		} else {
			i++
		}
	}
	if kept == 0 {
		return text
	}
	clean.WriteString(text[kept:])
	return clean.String()
}

// spelling returns the length of the spelling of secret that text starts with, or 0.
func spelling(text, secret string, next decoder) int {
	length := 0
	for secret != "" {
		if length == len(text) {
			return 0
		}
		decoded, size := next(text[length:])
		var matches bool
		if secret, matches = strings.CutPrefix(secret, decoded); !matches {
			return 0
		}
		length += size
	}
	return length
}

func nextJSON(text string) (string, int) {
	if text[0] != '\\' || len(text) < 2 {
		return text[:1], 1
	}
	if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
		return "\"\\/\b\f\n\r\t"[i : i+1], 2
	}
	first, ok := hexAfter(text, `\u`, 4)
	if !ok {
		return text[:1], 1
	}
	second, _ := hexAfter(text[6:], `\u`, 4)
	if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
		return string(pair), 12
	}
	return string(first), 6
}

func nextPercent(text string) (string, int) {
	if code, ok := hexAfter(text, "%", 2); ok {
		return string([]byte{byte(code)}), 3
	}
	return text[:1], 1
}

func nextForm(text string) (string, int) {
	if text[0] == '+' {
		return " ", 1
	}
	return nextPercent(text)
}

func hexAfter(text, prefix string, digits int) (rune, bool) {
	rest, ok := strings.CutPrefix(text, prefix)
	if !ok || len(rest) < digits {
		return 0, false
	}
	code, err := strconv.ParseUint(rest[:digits], 16, 16)
	return rune(code), err == nil
}
