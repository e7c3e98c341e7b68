package langflow

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

var (
	// variableShaped matches the usual name of a stored variable.
	variableShaped = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)
	authScheme     = regexp.MustCompile(`(?i)^(Bearer|Basic|Token) +`)
)

// recordSecrets finds the keys in an export: in password fields, and under names that keys usually have.
func (p *project) recordSecrets(part draft.Any) {
	for _, item := range part.List() {
		p.recordSecrets(item)
	}
	if part.Get("password").Bool() || part.Get("_input_type").String() == "SecretStrInput" || draft.IsSecretName(part.Get("key").String()) {
		p.recordSecret(part)
	}
	for _, key := range part.Keys() {
		if inner := part.Get(key); key == "value" && inner.IsObject() {
			p.recordNamed(inner)
		} else if inner.IsObject() && isSecretField(key) {
			p.recordSecret(inner)
		}
		p.recordSecrets(part.Get(key))
	}
}

// isSecretField leaves out fields such as text_key, which name a key of a record.
func isSecretField(name string) bool {
	return draft.IsSecretName(name) && (!strings.HasSuffix(name, "key") || strings.Contains(name, "api") || strings.Contains(name, "secret"))
}

func (p *project) recordNamed(object draft.Any) {
	for _, key := range object.Keys() {
		if isSecretField(strings.ToLower(key)) {
			p.Secret(authScheme.ReplaceAllString(object.Get(key).String(), ""))
		}
		p.recordNamed(object.Get(key))
	}
}

func (p *project) recordSecret(field draft.Any) {
	text, _ := field.Get("value").Value.(string)
	if !field.Get("load_from_db").Bool() && !variableShaped.MatchString(text) {
		p.Secret(authScheme.ReplaceAllString(text, ""))
	}
}

func (c *component) holdsSecret(field string) bool {
	return !c.isPrompt() && (c.field(field).Get("password").Bool() || isSecretField(field))
}

// secretVariable names the variable for the key in one of some fields: the one that Langflow read it from, or else usual.
func (c *component) secretVariable(usual string, fields ...string) string {
	name := ""
	for _, f := range fields {
		c.read[f] = true
		field := c.field(f)
		text := field.Get("value").String()
		if field.Get("load_from_db").Bool() && c.Scrub(text) == text {
			name = cmp.Or(name, text)
		} else if text != "" && !variableShaped.MatchString(text) || c.wired(f) {
			c.entry.Note("Its key was left out. Put it in %s.", usual)
		}
	}
	return cmp.Or(name, usual)
}

// splitHeaders moves a header that holds a secret to a connection for the origin of address, and returns the others.
// It reports false if there is such a header and no origin.
func (c *component) splitHeaders(kind, address string, headers *value.Object) (connection string, plain *value.Object, ok bool) {
	plain, secret := draft.Fields(), draft.Fields()
	for name, v := range headers.All() {
		text := value.Text(v)
		if !draft.IsSecretName(name) {
			plain.Set(name, draft.Escape(text))
			continue
		}
		c.Secret(authScheme.ReplaceAllString(text, ""))
		if secret.Len() > 0 {
			c.entry.Differs("A connection has one secret, so the header %s was left out.", name)
		} else {
			secret.Set(name, authScheme.FindString(text)+"{secret}")
		}
	}
	if secret.Len() == 0 {
		return "", plain, true
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return "", nil, false
	}
	variable := strings.ToUpper(draft.Identifier(u.Hostname(), "API")) + "_SECRET"
	c.entry.Note("The value of its header %s was left out. Put it in %s.", secret.Keys()[0], variable)
	return c.Connection(draft.Connection{Name: u.Hostname(), Type: kind, BaseURL: u.Scheme + "://" + u.Host, Headers: secret, SecretEnv: variable}), plain, true
}

// cleanURL completes a typed address as Langflow does, and records the keys in it.
func (c *component) cleanURL(address string) string {
	if address = strings.TrimSpace(address); address != "" && !strings.Contains(address, "://") {
		address = "https://" + address
	}
	_, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, secret, _ := strings.Cut(pair, "="); draft.IsSecretName(name) {
			c.Secret(secret)
		}
	}
	if c.Scrub(address) != address {
		c.entry.Differs("Its address held a key, which was removed. Send that in a header of a connection.")
	}
	return address
}
