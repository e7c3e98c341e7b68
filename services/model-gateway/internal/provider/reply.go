package provider

import (
	"bufio"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/sse"
)

const (
	// framing is how many times larger than its text a stream may be: each token of a few bytes comes in a chunk of a few hundred.
	framing      = 100
	longestError = 64 << 10
	// longestData is the least cap on a reply of vectors or images, whose size follows from the request.
	longestData = 128 << 20
)

// buffers are small, since each open stream holds one and a token's event has a few hundred bytes.
var buffers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// Check returns nil if the status is 200, and otherwise what report makes of the reply's body.
func (c *Call) Check(report func(*Call, []byte) error) error {
	switch {
	case c.Status == http.StatusOK:
		return nil
	case c.Status/100 == 3:
		return c.Fault(Rejected, "HTTP %d: the server redirects, and a model call follows no redirect; check %s", c.Status, c.endpoint.AddressSetting)
	}
	body, _ := io.ReadAll(io.LimitReader(c, longestError)) // The status says enough if the body is lost.
	return report(c, body)
}

// Decode reads a whole reply of vectors, scores, images or models into v, and returns its bytes.
func (c *Call) Decode(v any) ([]byte, error) {
	body, err := io.ReadAll(egress.Capped(c, max(c.endpoint.Limits.ReplyBytes, longestData)))
	if err != nil {
		return nil, c.Interrupted(err)
	}
	if json.Unmarshal(body, v, Lenient) != nil {
		return nil, c.Fault(Broken, "the server sent something other than what was asked for: %s", body[:min(len(body), longestError)])
	}
	return body, nil
}

// Decoder reads an API's chat answers.
type Decoder interface {
	// Whole takes an answer that came as one JSON object.
	Whole(body []byte) error
	// Event takes one event of a stream, and reports whether it was the last.
	Event(event sse.Event) (last bool, err error)
	// Complete reports whether the answer would be whole if the stream ended here.
	Complete() bool
}

// ReadAnswer feeds the reply to d. It goes by the first character, since servers that ignore `stream` also mislabel what they send.
func (c *Call) ReadAnswer(d Decoder) error {
	limit := c.endpoint.Limits.ReplyBytes
	in := buffers.Get().(*bufio.Reader)
	in.Reset(egress.Capped(c, min(limit, math.MaxInt/framing)*framing))
	defer func() {
		in.Reset(nil)
		buffers.Put(in)
	}()
	switch first, err := skipSpace(in); {
	case err != nil:
		return c.Interrupted(err)
	case first == '<':
		return c.Fault(Rejected, "the server sent a web page, not a chat answer; check %s", c.endpoint.AddressSetting)
	case first != '{':
		return c.readEvents(sse.NewReader(in, limit), d)
	}
	body, err := io.ReadAll(egress.Capped(in, limit))
	if err != nil {
		return c.Interrupted(err)
	}
	return d.Whole(body)
}

func (c *Call) readEvents(events *sse.Reader, d Decoder) error {
	for {
		event, err := events.Next()
		switch {
		case errors.Is(err, sse.ErrTooLarge):
			return c.TooLarge()
		case err != nil && d.Complete():
			return nil // At most the usage is lost.
		case err != nil:
			return c.Interrupted(err)
		}
		switch last, err := d.Event(event); {
		case err != nil:
			return err
		case last && !d.Complete():
			return c.Interrupted(io.EOF)
		case last:
			c.Drain()
			return nil
		}
	}
}

// skipSpace returns the first character that is not space, and leaves it unread.
func skipSpace(in *bufio.Reader) (rune, error) {
	for {
		r, _, err := in.ReadRune()
		if err != nil {
			return 0, err
		}
		if !strings.ContainsRune(" \t\r\n"+byteOrderMark, r) {
			return r, in.UnreadRune()
		}
	}
}
