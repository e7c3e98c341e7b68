package flowtest

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	// Redacted stands where a secret was.
	Redacted = "[redacted]"
	// shortestSecret keeps a short password from being replaced in unrelated words. It is still removed from its own field.
	shortestSecret = 6
)

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(authorization|cookie|passw(or)?d|passphrase|secret|token|(api|access|private|secret|subscription)[-_]?key)$`)
})

var pageToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)page[-_]?token$`) })

// NamesSecret reports whether a field or header of this name is taken to hold a secret.
func NamesSecret(name string) bool {
	return secretName().MatchString(name) && !pageToken().MatchString(name)
}

// Secrets removes secrets from what is about to be recorded.
type Secrets struct {
	// Redactors remove the secrets of connections.
	Redactors []func(string) string
	known     []string
}

// Add has a text removed wherever it stands.
func (s *Secrets) Add(secret string) {
	if len(secret) >= shortestSecret && !strings.Contains(Redacted, secret) && !slices.Contains(s.known, secret) {
		s.known = append(s.known, secret)
		slices.SortStableFunc(s.known, func(a, b string) int { return len(b) - len(a) })
	}
}

// Learn adds what v holds under the names of secrets, also in text that is JSON. It returns all of v's texts.
func (s *Secrets) Learn(v value.Value) (texts []string) {
	mapTexts(v, false, func(text string, secret bool) string {
		if texts = append(texts, text); secret {
			// Of "Bearer X" and "id=X; Path=/", X may stand alone elsewhere.
			first, _, _ := strings.Cut(text, ";")
			s.Add(text)
			s.Add(strings.TrimPrefix(first, "Bearer "))
			s.Add(first[strings.IndexByte(first, '=')+1:])
		} else if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			inner, _ := value.Parse([]byte(text))
			s.Learn(inner)
		}
		return text
	})
	return texts
}

// Remove returns v without the secrets.
func (s *Secrets) Remove(v value.Value) value.Value {
	return mapTexts(v, false, func(text string, secret bool) string {
		if secret && text != "" {
			return Redacted
		}
		for _, redact := range s.Redactors {
			text = redact(text)
		}
		for _, known := range s.known {
			text = connection.Redact(text, known)
		}
		return text
	})
}

var schemaTypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// mapTexts changes each text of v, keys included, and each number that is secret. secret says that it stands under the name of one, at any depth.
func mapTexts(v value.Value, secret bool, change func(text string, secret bool) string) value.Value {
	switch v := v.(type) {
	case string:
		return change(v, secret)
	case value.Number:
		if secret && change(string(v), true) != string(v) {
			return value.Int(0) // It stays a number, for a schema that wants one.
		}
	case []value.Value:
		changed := make([]value.Value, len(v))
		for i, item := range v {
			changed[i] = mapTexts(item, secret, change)
		}
		return changed
	case *value.Object:
		changed := value.NewObject(v.Len())
		// The schema of a field named password holds no password.
		secret = secret && !slices.Contains(schemaTypes, value.Text(value.Field(v, "type")))
		for name, item := range v.All() {
			changed.Set(change(name, false), mapTexts(item, NamesSecret(name) || secret && name != "type", change))
		}
		return changed
	}
	return v
}
