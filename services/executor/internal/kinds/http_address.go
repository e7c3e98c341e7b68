package kinds

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func httpAddress(s *engine.Step, via *connection.Connection) (*url.URL, error) {
	text, err := s.Text("url")
	if err != nil {
		return nil, err
	}
	return resolveAddress(s, via, text)
}

// resolveAddress checks an address, puts a path under the connection, and adds the node's query.
func resolveAddress(s *engine.Step, via *connection.Connection, text string) (*url.URL, error) {
	address, err := url.Parse(text)
	switch {
	case err != nil:
		return nil, fault.Invalid(expr.ReasonBadURL, "%s is not a URL: %v", fault.Quote(text), withoutURL(err))
	case via != nil && address.Scheme == "" && address.Host == "":
		if climbs(address) {
			return nil, fault.Invalid(expr.ReasonBadURL, `%s holds "..", but a path must stay under the base_url of the connection %q`, fault.Quote(text), via.Name)
		}
		under := via.BaseURL.JoinPath(address.EscapedPath())
		under.RawQuery = strings.Trim(under.RawQuery+"&"+address.RawQuery, "&")
		address = under
	case address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return nil, fault.Invalid(expr.ReasonBadURL, "%s does not start with http:// or https:// and a host", fault.Quote(text))
	case via != nil && !via.Owns(address):
		return nil, fault.Invalid(expr.ReasonBadURL, "the connection %q serves %s alone, not %s", via.Name, connection.Origin(via.BaseURL), connection.Origin(address))
	}
	query, err := s.Eval("query")
	parameters, _ := query.(*value.Object)
	added := url.Values{}
	for name, v := range parameters.All() {
		list, isList := v.([]value.Value)
		if !isList {
			list = []value.Value{v}
		}
		for _, item := range list {
			if item == nil {
				return nil, fault.Invalid(expr.ReasonBadURL, "the query parameter %s is null or absent", fault.Quote(name))
			}
			added.Add(name, value.Text(item))
		}
	}
	address.RawQuery = escapeTyped(strings.Trim(address.RawQuery+"&"+added.Encode(), "&"))
	return address, err
}

// climbs reports whether a path has the segment "..", in any spelling.
func climbs(address *url.URL) bool {
	return slices.ContainsFunc(strings.Split(address.EscapedPath(), "/"), func(segment string) bool {
		plain, _ := url.PathUnescape(segment)
		return plain == ".."
	})
}

// escapeTyped encodes what a browser would in a query that was typed: a request line cannot hold it.
func escapeTyped(query string) string {
	var escaped []byte
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || strings.IndexByte(`"<>`, b) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}
