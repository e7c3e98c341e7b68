package dify

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

var (
	origin = regexp.MustCompile(`^(?i:https?)://([^/?#{}\s@]+)([/?#]|$)`)
	// keyWithScheme splits a header's value into a scheme, such as Bearer, and the rest.
	keyWithScheme = regexp.MustCompile(`^([A-Za-z]+ +)?(.*)$`)
	plainWord     = regexp.MustCompile(`^[\pL_ -]{1,15}$`)
)

// holdsKey reports whether a setting is a key. A word under a name such as sort_key is none.
func holdsKey(name, text string) bool {
	name = strings.ToLower(name)
	return draft.IsSecretName(name) && (!plainWord.MatchString(text) || !strings.HasSuffix(name, "key") || strings.Contains(name, "api"))
}

// hide removes a key that stands where a connection cannot put it.
func (c *converter) hide(n *node, name, text string) {
	if holdsKey(name, text) && !placeholder.MatchString(text) && c.Secret(text) {
		n.entry.Differs("The value of %s is removed. A flow holds no keys, and a connection sends its secret only in headers.", fault.Quote(name))
	}
}

// requestHeaders returns a request's headers, that of its authorization first.
func requestHeaders(n *node) []pair {
	headers, config := pairsOf(n.data.Get("headers").String()), n.data.Get("authorization", "config")
	if n.data.Get("body", "type").String() == "form-data" {
		headers = slices.DeleteFunc(headers, func(header pair) bool { return isContentType(header.name) }) // It would lack the boundary.
	}
	if n.data.Get("authorization", "type").String() != "api-key" {
		return headers
	}
	kind := config.Get("type").String()
	if kind == "basic" {
		n.entry.Note("The secret of its connection is USER:PASSWORD in base64.")
	}
	key := map[string]string{"bearer": "Bearer ", "basic": "Basic "}[kind] + cmp.Or(strings.TrimSpace(config.Get("api_key").String()), draft.Removed)
	return append([]pair{{authorized + cmp.Or(config.Get("header").String(), "Authorization"), key}}, headers...)
}

// authorized marks the name of a header that is known to hold a key.
const authorized = ":"

// headers translates headers. The first that holds a key goes to a connection, whose name it returns.
func (c *converter) headers(n *node, address string, written []pair) (headers *value.Object, connection, problem string) {
	headers = draft.Fields()
	for _, header := range written {
		name, marked := strings.CutPrefix(header.name, authorized)
		text := c.withConstants(header.text)
		parts := append(keyWithScheme.FindStringSubmatch(text), "", "", "")
		scheme, key, variable := parts[1], parts[2], ""
		if s := whole(key); len(s) == 2 && s[0] == "env" {
			if _, secret := c.secrets[s[1]]; secret {
				variable = s[1]
			}
		}
		literal := (marked || draft.IsSecretName(name)) && key != "" && !placeholder.MatchString(key)
		if literal && key != draft.Removed {
			c.Secret(key)
		}
		switch host := origin.FindStringSubmatch(address); {
		case variable == "" && !literal:
			headers.Set(name, c.text(n, header.text).Field())
		case connection != "":
			headers.Set(name, draft.Escape(scheme)+draft.Removed)
			n.entry.Differs("The key in the header %s is removed: a connection holds one secret.", fault.Quote(name))
		case host == nil:
			problem = "It sends a key to a host that is chosen as the flow runs, but a connection's secret goes to one host alone."
		default:
			connection = c.Connection(draft.Connection{
				Name: host[1], Type: map[bool]string{true: "mcp", false: "http"}[n.kind == "agent"], BaseURL: strings.TrimRight(host[0], "/?#"),
				Headers: draft.Fields(name, scheme+"{secret}"), SecretEnv: cmp.Or(variable, host[1]+"_key"),
			})
			n.entry.Note("Its key is the secret of the connection %s.", connection)
		}
	}
	return headers, connection, problem
}
