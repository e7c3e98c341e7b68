// Package wire is the HTTP that the gateway's faces share: bodies, failures and server-sent events.
package wire

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strconv"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const (
	// JSONType is the media type of every reply that is not a stream or a file.
	JSONType = "application/json"
	// trustedLength is how much memory a Content-Length reserves before its bytes have arrived.
	trustedLength = 64 << 10
)

// ReadKeyedBody is ReadBody for a route that needs an API key. Unless the body is small, the key is checked
// before any of it is read, and it counts against the share of the key's workspace.
func ReadKeyedBody(r *http.Request, limit int) ([]byte, error) {
	if body := countedOf(r); body != nil {
		workspace, err := body.identify(r)
		if err != nil {
			return nil, err
		}
		body.holder = cmp.Or(workspace, strangers)
	}
	return ReadBody(r, limit)
}

// ReadBody returns a request's body, or a fault if it has more than limit bytes. It counts against the one share of all strangers.
func ReadBody(r *http.Request, limit int) ([]byte, error) {
	if r.ContentLength > int64(limit) {
		return nil, rpc.TooLarge(limit)
	}
	var from io.Reader = r.Body
	if counted := countedOf(r); counted != nil {
		from = counted
	}
	var body bytes.Buffer
	body.Grow(int(min(r.ContentLength, trustedLength)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(from, int64(limit)+1)); fault.Reason(err) != "" {
		return nil, err
	} else if err != nil {
		return nil, Invalid("the body was cut short")
	}
	if body.Len() > limit {
		return nil, rpc.TooLarge(limit)
	}
	return body.Bytes(), nil
}

// WriteJSON sends a whole reply.
func WriteJSON(w http.ResponseWriter, code int, body []byte) {
	w.Header().Set("Content-Type", JSONType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(code)
	_, _ = w.Write(body) // A failure means that the caller has gone.
}
