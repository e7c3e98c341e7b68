package wire

import (
	"context"
	"io"
	"net/http"

	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const (
	// smallBody is the most that is read uncounted, and before its key is checked. It is less than a connection's buffers hold.
	smallBody = 16 << 10
	// strangers is the one share of all whose workspace is not known. No workspace has a space in its name.
	strangers = "unproven keys"
)

// Identify returns the workspace of a request's key, "" if that cannot be told now, or the key's refusal.
type Identify func(r *http.Request) (workspace string, err error)

type bodyKey struct{}

// countedBody takes each byte from a share as it arrives, so a length that is only announced takes nothing.
type countedBody struct {
	from     io.Reader
	identify Identify
	// shares is nil if there is no bound.
	shares *fair.Shares
	holder string
	held   int
}

// BoundBodies gives every body a time limit. It also has ReadBody refuse one that would take
// those of all open requests past a size, unless that is 0.
func BoundBodies(bytes int, identify Identify, next http.Handler) http.Handler {
	var shares *fair.Shares
	if bytes > 0 {
		shares = fair.NewShares(bytes)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		timed := newTimedBody(w, r.Body)
		body := &countedBody{from: timed, identify: identify, shares: shares, holder: strangers}
		defer body.release()
		r = r.WithContext(context.WithValue(r.Context(), bodyKey{}, body))
		r.Body = timed
		next.ServeHTTP(w, r)
	})
}

// countedOf returns nil for a body that does not count.
func countedOf(r *http.Request) *countedBody {
	if r.ContentLength >= 0 && r.ContentLength <= smallBody {
		return nil
	}
	body, _ := r.Context().Value(bodyKey{}).(*countedBody)
	return body
}

func (b *countedBody) release() {
	if b.held > 0 {
		b.shares.Give(b.holder, b.held)
		b.held = 0
	}
}

func (b *countedBody) Read(into []byte) (int, error) {
	n, err := b.from.Read(into)
	if b.shares == nil {
		return n, err
	}
	if !b.shares.Take(b.holder, n) {
		b.release() // A refused caller may linger, and what it sent is dropped by then.
		return 0, rpc.NoRoomForBytes()
	}
	b.held += n
	return n, err
}
