package telemetry

import (
	"io"
	"net/http"
	"strconv"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/headrace-dev/headrace/internal/fault"
)

// Transport gives each request to an outside service a span, and sends traceparent with it: no tracestate, no baggage.
// Of the URL it records the origin alone, since a path or a query may hold a user's text or a webhook's secret.
func (t *Telemetry) Transport(next http.RoundTripper) http.RoundTripper {
	if !t.traces() {
		return next
	}
	return tracedTransport{t, next}
}

type tracedTransport struct {
	telemetry *Telemetry
	next      http.RoundTripper
}

func (t tracedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !trace.SpanContextFromContext(req.Context()).IsValid() {
		return t.next.RoundTrip(req)
	}
	method := methodName(req.Method)
	ctx, s := t.telemetry.start(req.Context(), method, trace.SpanKindClient)
	if req.Header.Get(parentHeader) == "" { // A flow may set its own.
		if req = req.Clone(ctx); req.Header == nil {
			req.Header = http.Header{}
		}
		req.Header.Set(parentHeader, TraceParent(ctx))
	}
	resp, err := t.next.RoundTrip(req)
	if s == nil {
		return resp, err
	}
	s.set(attribute.String("http.request.method", method), named("url.scheme", req.URL.Scheme), named("server.address", req.URL.Hostname()))
	if port, err := strconv.Atoi(req.URL.Port()); err == nil {
		s.set(attribute.Int("server.port", port))
	}
	if err != nil {
		if ctx.Err() == nil && fault.Reason(err) == "" {
			s.fail("CONNECTION_FAILED", "")
			s.end(nil)
		} else {
			s.end(err)
		}
		return nil, err
	}
	if s.set(attribute.Int("http.response.status_code", resp.StatusCode)); resp.StatusCode >= http.StatusBadRequest {
		s.fail(strconv.Itoa(resp.StatusCode), "")
	}
	resp.Body = &tracedBody{ReadCloser: resp.Body, end: sync.OnceFunc(func() { s.end(nil) })}
	return resp, nil
}

// tracedBody makes a request's span last as long as its reply.
type tracedBody struct {
	io.ReadCloser
	end func()
}

func (b *tracedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.end()
	}
	return n, err
}

func (b *tracedBody) Close() error {
	b.end()
	return b.ReadCloser.Close()
}
