package egress

import (
	"io"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/fault"
)

// ReasonTooLarge is the reason of a reply that passes its cap.
const ReasonTooLarge = "REPLY_TOO_LARGE"

// Capped returns a reader of r that fails with REPLY_TOO_LARGE if r has more than limit bytes.
func Capped(r io.Reader, limit int) io.Reader {
	return &capped{r: r, limit: limit, left: limit}
}

type capped struct {
	r     io.Reader
	limit int
	left  int // negative once the limit is passed
}

func (c *capped) Read(p []byte) (int, error) {
	if c.left < 0 {
		return 0, TooLarge(c.limit)
	}
	if len(p) > c.left {
		p = p[:c.left+1] // One byte more tells a reply that fits exactly from one that does not.
	}
	n, err := c.r.Read(p)
	if c.left -= n; c.left < 0 {
		return n - 1, TooLarge(c.limit)
	}
	return n, err
}

// TooLarge is the fault of a reply that has more than limit bytes.
func TooLarge(limit int) error {
	return fault.New(codes.ResourceExhausted, ReasonTooLarge, "the reply is larger than the limit of %d bytes (--max-reply-bytes)", limit)
}
