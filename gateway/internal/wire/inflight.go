package wire

import (
	"context"
	"io"
	"net/http"

	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/rpc"
)

type bodyKey struct{}

// countedBody takes each byte from a share as it arrives, so a length that is only announced takes nothing.
type countedBody struct {
	from   io.Reader
	shares *fair.Shares
	// holder is the credentials as they were sent. The body is read before anybody knows their workspace.
	holder string
	held   int
}

// BoundBodies has ReadBody refuse a body that would take those of all open requests past a size, unless that is 0.
func BoundBodies(bytes int, next http.Handler) http.Handler {
	if bytes == 0 {
		return next
	}
	shares := fair.NewShares(bytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := &countedBody{from: r.Body, shares: shares, holder: r.Header.Get("Authorization")}
		defer func() { shares.Give(body.holder, body.held) }()
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), bodyKey{}, body)))
	})
}

func counted(r *http.Request) io.Reader {
	if body, ok := r.Context().Value(bodyKey{}).(*countedBody); ok {
		return body
	}
	return r.Body
}

func (b *countedBody) Read(into []byte) (int, error) {
	n, err := b.from.Read(into)
	if !b.shares.Take(b.holder, n) {
		// A refused caller may linger, and what it sent is dropped by then.
		b.shares.Give(b.holder, b.held)
		b.held = 0
		return 0, rpc.NoRoomForBytes()
	}
	b.held += n
	return n, err
}
