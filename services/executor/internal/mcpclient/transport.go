package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
)

// outcome is what the latest HTTP request of an exchange met, which the SDK reports only as text.
type outcome struct {
	status int
	broken error
	// sessionLost says that the server refused the request, unread, since it no longer knows the session.
	sessionLost bool
}

// exchange follows the HTTP requests of one handshake, listing or call, and travels in their context.
type exchange struct {
	cancel context.CancelFunc

	mu     sync.Mutex
	latest outcome
	body   []byte
}

type exchangeKey struct{}

func newExchange(ctx context.Context) (context.Context, *exchange) {
	x := &exchange{}
	ctx, x.cancel = context.WithCancel(context.WithValue(ctx, exchangeKey{}, x))
	return ctx, x
}

func exchangeOf(ctx context.Context) *exchange {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		return x
	}
	return &exchange{cancel: func() {}}
}

func (x *exchange) outcome() outcome {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.latest
}

func (x *exchange) begin(o outcome) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if fault.Reason(x.latest.broken) == "" {
		x.latest, x.body = o, nil
	}
}

func (x *exchange) note(read []byte, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.body = append(x.body, read...); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		x.latest.broken = err
	}
	if fault.Reason(err) != "" {
		x.cancel() // Otherwise the SDK would resume the stream.
	}
}

// result returns the latest reply's result as it was written. The SDK's own copy has rounded large numbers and lost the keys' order.
func (x *exchange) result() []byte {
	x.mu.Lock()
	defer x.mu.Unlock()
	var message struct{ Result json.RawMessage }
	if json.Unmarshal(x.body, &message) == nil {
		return message.Result
	}
	var data []byte
	for line := range strings.Lines(string(x.body) + "\n\n") {
		if field, ok := strings.CutPrefix(line, "data:"); ok {
			data = append(data, field...)
		} else if strings.TrimSpace(line) == "" {
			if json.Unmarshal(data, &message) == nil && message.Result != nil {
				break
			}
			data = nil
		}
	}
	return message.Result
}

// transport adds a connection's headers to each request, caps each reply, and tells the request's exchange.
type transport struct {
	next   http.RoundTripper
	header http.Header
	limit  int
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	x, header := exchangeOf(request.Context()), t.header.Clone()
	if request.Method == http.MethodDelete {
		x = exchangeOf(context.Background()) // Closing a session must not hide why it failed.
	}
	maps.Copy(header, request.Header)
	request = request.Clone(request.Context())
	request.Header = header
	response, err := t.next.RoundTrip(request)
	if err != nil {
		x.begin(outcome{broken: err})
		return nil, err
	}
	if response.StatusCode != http.StatusAccepted {
		lost := response.StatusCode == http.StatusNotFound && request.Method == http.MethodPost && header.Get("Mcp-Session-Id") != ""
		x.begin(outcome{status: response.StatusCode, sessionLost: lost})
	}
	body := &watched{Closer: response.Body, from: egress.Capped(response.Body, t.limit), x: x}
	if response.Body = body; strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response, nil
	}
	// A body that failed in the SDK's hands would end the session's other calls too.
	defer func() { _ = body.Close() }()
	whole, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(whole))
	return response, nil
}

type watched struct {
	io.Closer
	from io.Reader
	x    *exchange
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.from.Read(p)
	w.x.note(p[:n], err)
	return n, err
}
