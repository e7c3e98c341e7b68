package wire

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// A sender has readTimeout for each readPiece of its body.
	readTimeout = 30 * time.Second
	readPiece   = 64 << 10

	// ReasonTooSlow is the reason of a request whose body did not arrive in time.
	ReasonTooSlow = "REQUEST_TOO_SLOW"
)

// timedBody counts only the time spent waiting for the sender, so a service that takes an upload slowly costs them none.
type timedBody struct {
	io.ReadCloser
	control *http.ResponseController
	left    time.Duration
	got     int
	// err stays: a deadline that was set after the body's end would cancel the request.
	err error
}

func newTimedBody(w http.ResponseWriter, body io.ReadCloser) *timedBody {
	b := &timedBody{ReadCloser: body, control: http.NewResponseController(w), left: readTimeout}
	b.expect(time.Now().Add(readTimeout)) // The server itself reads on if no handler does.
	return b
}

// expect does nothing for a writer without deadlines, which is still served.
func (b *timedBody) expect(by time.Time) { _ = b.control.SetReadDeadline(by) }

func (b *timedBody) Read(into []byte) (n int, _ error) {
	if b.err != nil {
		return 0, b.err
	}
	began := time.Now()
	b.expect(began.Add(b.left))
	n, b.err = b.ReadCloser.Read(into)
	b.left -= time.Since(began)
	if b.got += n; b.got >= readPiece {
		b.got, b.left = 0, readTimeout
	}
	switch {
	case errors.Is(b.err, os.ErrDeadlineExceeded):
		b.err = fault.New(codes.DeadlineExceeded, ReasonTooSlow, "the next part of the request did not arrive within %s", readTimeout)
	case b.err == nil && b.got == 0: // HTTP/2 ends a body at its deadline even while nobody reads.
		b.expect(time.Time{})
	}
	return n, b.err
}
