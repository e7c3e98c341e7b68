package provider

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
)

const (
	// IdleTimeout is how long a provider may send nothing. Reasoning models think for minutes in silence.
	IdleTimeout = 10 * time.Minute
	// drainTimeout is how long a connection is worth waiting for once its answer is complete.
	drainTimeout = 100 * time.Millisecond
)

var errIdle = errors.New("idle")

// Endpoint is a model server and the way to reach it.
type Endpoint struct {
	Connection *connection.Connection
	Transport  http.RoundTripper
	Limits     limits.Limits
	// KeySetting and AddressSetting name, for messages, where the key and the address are set.
	KeySetting, AddressSetting string
	// AWS is the operator's identity. Only the endpoint that the environment sets up has it.
	AWS *awsconn.Client
}

// Call is one HTTP exchange with an endpoint. It reads as the reply's body.
type Call struct {
	Status int
	Header http.Header

	endpoint *Endpoint
	model    string
	ctx      context.Context
	cancel   context.CancelCauseFunc
	idle     *time.Timer
	body     io.ReadCloser
}

// Post sends JSON to a path under the endpoint's address, as Do does.
func (e *Endpoint) Post(ctx context.Context, model, path string, body []byte) (*Call, error) {
	return e.Do(ctx, model, Request{Path: path, Body: body})
}

// Request is what a call sends.
type Request struct {
	// Path lies under the endpoint's address. It and Query are already escaped.
	Path, Query string
	// Body is JSON, and is posted. Without one the request is a GET.
	Body []byte
	// Header holds the API's own headers. The connection's take their place.
	Header http.Header
	// Sign, if set, has the last word on the request. Its error is the call's.
	Sign func(*http.Request) error
}

// Do returns once the reply's headers have arrived, whatever its status. It follows no
// redirect, so the secret reaches one origin only. The caller must close the call.
func (e *Endpoint) Do(ctx context.Context, model string, r Request) (*Call, error) {
	c := &Call{endpoint: e, model: model}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	req, err := c.request(r)
	if err != nil {
		c.cancel(nil)
		return nil, err
	}
	c.idle = time.AfterFunc(IdleTimeout, func() { c.cancel(errIdle) })
	reply, err := e.Transport.RoundTrip(req) //nolint:bodyclose // Close closes it.
	c.idle.Stop()
	if err != nil {
		defer c.cancel(nil)
		if known := c.explain(err); known != nil {
			return nil, known
		}
		return nil, c.Fault(Unreachable, "no answer from %s: %v; check %s", connection.Origin(req.URL), err, e.AddressSetting)
	}
	c.Status, c.Header, c.body = reply.StatusCode, reply.Header, reply.Body
	return c, nil
}

func (c *Call) request(r Request) (*http.Request, error) {
	conn := c.endpoint.Connection
	address := conn.BaseURL.JoinPath(r.Path)
	if r.Query != "" {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+r.Query, "&")
	}
	method := http.MethodPost
	if r.Body == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(c.ctx, method, address.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, c.Fault(Rejected, "%s is not a usable address", c.endpoint.AddressSetting)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "headrace")
	// A compressing proxy would hold tokens back.
	req.Header.Set("Accept-Encoding", "identity")
	maps.Copy(req.Header, r.Header)
	conn.Authorize(req.Header)
	if r.Sign != nil {
		err = r.Sign(req)
	}
	return req, err
}

// Read reads the reply. Only the time spent in here counts as idle, so a slow caller is not taken for a dead provider.
func (c *Call) Read(p []byte) (int, error) {
	c.idle.Reset(IdleTimeout)
	defer c.idle.Stop()
	return c.body.Read(p)
}

// Interrupted is the error for a reply that could not be read to the end of its answer.
func (c *Call) Interrupted(err error) error {
	if known := c.explain(err); known != nil {
		return known
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return c.Fault(CutShort, "the reply ended before the answer was complete")
	}
	return c.Fault(CutShort, "the reply broke off before the answer was complete: %v", err)
}

// explain returns the error for an exchange that this side ended, or nil if it did not.
func (c *Call) explain(err error) error {
	switch refusal, refused := errors.AsType[*fault.Error](err); {
	case errors.Is(context.Cause(c.ctx), errIdle):
		return c.Fault(Silent, "the server sent nothing for %v", IdleTimeout)
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case refused && refusal.Reason == egress.ReasonTooLarge:
		return c.TooLarge()
	case refused:
		return c.Fault(Failure{refusal.Code, refusal.Reason}, "%s", refusal.Message)
	default:
		return nil
	}
}

// Drain reads what follows a complete answer, so that the connection can serve another call.
func (c *Call) Drain() {
	c.idle.Reset(drainTimeout)
	defer c.idle.Stop()
	_, _ = io.Copy(io.Discard, c.body) // A failure costs only the connection.
}

// Close ends the exchange.
func (c *Call) Close() {
	_ = c.body.Close()
	c.cancel(nil)
}
