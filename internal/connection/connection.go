// Package connection uses a workspace's connections: it fetches them, puts
// their secret on requests, and keeps it out of everything else.
package connection

import (
	"net/http"
	"net/url"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

const placeholder = "{secret}"

// Connection is a way to reach an outside service. Goroutines share it, so nothing may change it.
type Connection struct {
	// Name is the connection's name, without a revision.
	Name string
	// Type is the document's type, such as openai or http.
	Type string
	// BaseURL is the service's address. Copy it to build on it.
	BaseURL *url.URL
	// DefaultAddress says that the document gave no base_url.
	DefaultAddress bool
	// Region is the document's region.
	Region string
	// MaxConcurrency and RequestsPerMinute limit model calls; zero is no limit.
	MaxConcurrency, RequestsPerMinute int

	origin  string
	headers http.Header
	secret  string
}

// New joins a connection document and its secret, which may be empty. It fails as BaseURL does.
func New(name string, document *flowv1.Connection, secret string) (*Connection, error) {
	base, err := BaseURL(document)
	if err != nil {
		return nil, err
	}
	c := &Connection{Name: name, Type: document.GetType(), BaseURL: base, Region: document.GetRegion(), origin: Origin(base), headers: http.Header{}, secret: secret}
	c.DefaultAddress = document.GetBaseUrl() == ""
	c.MaxConcurrency, c.RequestsPerMinute = int(document.GetMaxConcurrency()), int(document.GetRequestsPerMinute())
	placed := isAWS(c.Type) || databaseSchemes[c.Type] != nil || c.Type == Webhook || c.Type == NATS // Their secrets go in no header.
	for header, text := range document.GetHeaders() {
		mentions := strings.Contains(text, placeholder)
		placed = placed || mentions
		if !mentions || secret != "" {
			c.headers.Set(header, strings.ReplaceAll(text, placeholder, secret))
		}
	}
	if secret != "" && !placed {
		c.headers.Set(secretHeader(c.Type, secret))
	}
	return c, nil
}

// Secret is for a scheme that Authorize does not know, such as a signature.
func (c *Connection) Secret() string { return c.secret }

// Owns reports whether target has the connection's origin, and so may be sent its secret.
func (c *Connection) Owns(target *url.URL) bool {
	return Origin(target) == c.origin
}

// Authorize sets the connection's headers, with its secret in place of {secret}. A secret that no
// header mentions goes where its type expects it; without a secret, the headers that mention it are left out.
// The request must go to an address that the connection owns.
func (c *Connection) Authorize(header http.Header) {
	for name, values := range c.headers {
		header[name] = []string{values[0]}
	}
}

// String is the connection's name, so that printing a connection never shows its secret.
func (c *Connection) String() string { return c.Name }

// GoString does the same for %#v.
func (c *Connection) GoString() string { return c.Name }
