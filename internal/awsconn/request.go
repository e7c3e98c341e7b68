package awsconn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/internal/egress"
)

// Request is one call of a JSON API.
type Request struct {
	Service Service
	// Method is POST if empty.
	Method string
	// Path is escaped (see Segment), may have a query, and is / if empty.
	Path string
	// Target names the operation for an API that speaks JSON 1.1.
	Target string
	// Header may be nil.
	Header http.Header
	// Body is encoded as JSON unless it is nil.
	Body any
}

// Send makes one try and follows no redirect. Any status but 2xx is an *Error. The caller closes the reply's body.
func (c *Client) Send(ctx context.Context, transport http.RoundTripper, r Request) (io.ReadCloser, error) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = json.Marshal(r.Body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodPost), c.Address(r.Service)+cmp.Or(r.Path, "/"), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the address of %s is not usable", r.Service.Host)
	}
	req.Header.Set("User-Agent", "headrace")
	req.Header.Set("Content-Type", "application/json")
	if r.Target != "" {
		req.Header.Set("Content-Type", "application/x-amz-json-1.1")
		req.Header.Set("X-Amz-Target", r.Target)
	}
	for name, values := range r.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	reply, err := c.Transport(r.Service, transport).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode/100 == 2 {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(reply.Body, longestError)) // The status says enough if the body is lost.
	return nil, c.DecodeError(reply.StatusCode, reply.Header.Get(ErrorTypeHeader), text)
}

// Do is Send for a JSON reply of at most limit bytes, which it decodes into out unless that is nil.
func (c *Client) Do(ctx context.Context, transport http.RoundTripper, r Request, limit int, out any) error {
	body, err := c.Send(ctx, transport, r)
	if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(egress.Capped(body, limit))
	if err != nil || out == nil {
		return err
	}
	if err := json.Unmarshal(text, out); err != nil {
		return fmt.Errorf("the reply of %s is not the JSON expected: %s", r.Service.Host, c.Redact(err.Error()))
	}
	return nil
}
