package draft

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/value"
)

// Removed stands where a key of the export stood.
const Removed = "SECRET_REMOVED"

// shortestSecret keeps a placeholder such as "none" from being removed from every prompt.
const shortestSecret = 6

var (
	// keyShaped matches the keys of well-known services, and the password in a URL, wherever they were pasted.
	keyShaped = regexp.MustCompile(`\b(?:(?:sk|pk|tvly|xai|pplx|nvapi|app|dataset|fc|sgai)-(?:[a-z]+[0-9]*-)*[A-Za-z0-9_]{20}[\w-]*|sk-[\w-]{40,}` +
		`|(?:gsk|hf|ghp|gho|ghs|github_pat|pcsk|apify_api|sk_live|jina|ntn)_[A-Za-z0-9_]{20,}|xox[abps]-[\w-]{20,}|AIza[\w-]{35}|(?:AKIA|ASIA)[A-Z0-9]{16}` +
		`|AstraCS:[\w:]{20,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]*PRIVATE KEY-----`)
	keyInContext = regexp.MustCompile(`(\bBearer +)[\w.~+/=-]{20,}()|(://[^\s/:@{}]*:)[^\s/@{}]+(@)`)
	secretName   = regexp.MustCompile(`(?i)(^|[^a-z])(key|auth|sig|pwd)$|api.?key|access.?key|token$|secret|passw|authorization|credential|cookie|signature`)
)

// Connection describes a connection document.
type Connection struct {
	// Name is what it is named after.
	Name, Type, BaseURL, Region string
	// Headers may hold {secret}.
	Headers *value.Object
	// SecretEnv is what its variable is named after. It has none if this is empty.
	SecretEnv   string
	Description string
}

// Connection adds a connection, unless an equal one is there, and returns its name.
func (d *Draft) Connection(c Connection) string {
	if c.SecretEnv != "" {
		c.SecretEnv = strings.ToUpper(Identifier(d.Scrub(c.SecretEnv), "SECRET"))
	}
	return d.Document("connection", cmp.Or(c.Name, c.Type), Fields(
		"type", c.Type, "description", c.Description, "base_url", c.BaseURL, "region", c.Region, "headers", c.Headers, "secret_env", c.SecretEnv))
}

// IsSecretName reports whether a header, parameter or variable of this name usually holds a secret.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

// Secret records a key that the export holds. Wherever it stands in the flow or the report, Removed is written instead.
// It reports false for one that is too short to be a key.
func (d *Draft) Secret(secret string) bool {
	if secret = strings.TrimSpace(secret); len(secret) < shortestSecret {
		return false
	}
	if d.secrets == nil {
		d.secrets = map[string]bool{Removed: true} // So that a mark stays whole, whatever part of it is a secret.
	}
	for _, form := range []string{secret, Escape(secret), EscapeTemplate(secret), url.QueryEscape(secret)} {
		if !d.secrets[form] {
			d.secrets[form], d.scrubber = true, nil
		}
	}
	return true
}

// Scrub removes the recorded secrets from text, and whatever has the shape of a key.
func (d *Draft) Scrub(text string) string {
	if d.scrubber == nil {
		var pairs []string
		for _, secret := range slices.SortedFunc(maps.Keys(d.secrets), func(a, b string) int { return len(b) - len(a) }) {
			pairs = append(pairs, secret, Removed)
		}
		d.scrubber = strings.NewReplacer(pairs...)
	}
	text = d.scrubber.Replace(text)
	return keyInContext.ReplaceAllString(keyShaped.ReplaceAllString(text, Removed), "${1}${3}"+Removed+"${2}${4}")
}
