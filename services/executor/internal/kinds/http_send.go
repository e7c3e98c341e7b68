package kinds

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/connection"
)

const mostRedirects = 10

// followRedirect drops the author's headers and the connection's secret for good once a redirect leaves the first origin.
func followRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > mostRedirects {
		return errors.New("too many redirects")
	}
	if slices.ContainsFunc(earlier, func(hop *http.Request) bool { return connection.Origin(hop.URL) != connection.Origin(next.URL) }) {
		for name := range next.Header {
			if name != "Content-Type" && name != "Accept" && name != "User-Agent" {
				delete(next.Header, name)
			}
		}
	}
	return nil
}

// sendOnce keeps Go's transport from sending a request again when a connection breaks. The transport does
// that if it can read the body again, and either the method is a safe one or it finds an idempotency key.
type sendOnce struct{ http.RoundTripper }

func (t sendOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if key, ok := request.Header[name]; ok {
			delete(request.Header, name)
			request.Header[strings.ToLower(name)] = key
		}
	}
	if slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, request.Method) {
		if request.GetBody = nil; request.ContentLength == 0 {
			request.Body = io.NopCloser(http.NoBody)
		}
	}
	return t.RoundTripper.RoundTrip(request)
}
