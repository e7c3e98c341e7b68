package callbacks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/signature"
)

// Target is where a callback goes, and what signs it.
type Target struct {
	conn    *connection.Connection
	address *url.URL
	key     *signature.Key
}

// Open returns a callback's target in the workspace of ctx, or a fault that says why it has none.
func Open(ctx context.Context, connections *connection.Client, ref, path string) (*Target, error) {
	added, err := connection.CallbackPath(path)
	if err != nil {
		return nil, err
	}
	conn, err := connections.Open(ctx, ref)
	if err != nil {
		return nil, err
	}
	// Any other type would let a caller send requests with a secret that is meant for something else.
	if conn.Type != connection.Webhook || conn.DefaultAddress {
		return nil, fault.Invalid("INVALID_CALLBACK", "a callback needs a connection of type webhook with a base_url, which %s is not", fault.Quote(conn.Name))
	}
	key, err := signature.NewKey("", conn.Secret())
	if err != nil {
		return nil, fault.Invalid("INVALID_CALLBACK", "connection %s: %v", fault.Quote(conn.Name), err)
	}
	address := *conn.BaseURL
	if added.Path != "" {
		address = *address.JoinPath(added.EscapedPath())
	}
	address.RawQuery = strings.Trim(address.RawQuery+"&"+added.RawQuery, "&")
	return &Target{conn, &address, key}, nil
}

// refusal is an answer other than 2xx.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string { return fmt.Sprintf("the receiver answered %d", r.status) }

// post sends one signed request. It follows no redirect, and its error holds neither the address nor the reply.
func (t *Target) post(ctx context.Context, transport http.RoundTripper, id string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.address.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the callback's address is not a URL")
	}
	t.conn.Authorize(req.Header)
	req.Header.Set("Content-Type", "application/json")
	t.key.Sign(req.Header, id, time.Now(), body)
	resp, err := transport.RoundTrip(req)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the receiver did not answer within %v", attemptTimeout)
	} else if err != nil {
		return errors.New(t.conn.Redact(err.Error()))
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4096) // A short reply that is read leaves the connection fit for the next.
	if resp.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31)
	return refusal{resp.StatusCode, min(time.Duration(seconds)*time.Second, time.Hour)}
}
