package awsconn

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
)

// ErrEventTooLarge is the error for an event that passes the reader's limit.
var ErrEventTooLarge = errors.New("an event is too large")

// Events reads a reply in AWS's binary event-stream framing.
type Events struct {
	client  *Client
	in      *bufio.Reader
	limit   int
	decoder *eventstream.Decoder
	payload []byte
}

// Events returns a reader of events of at most limit bytes.
func (c *Client) Events(in *bufio.Reader, limit int) *Events {
	return &Events{client: c, in: in, limit: limit, decoder: eventstream.NewDecoder()}
}

// Next returns an event's type and its payload, which is valid until the next call. An exception is
// an *Error. The stream's end is io.EOF between events, and io.ErrUnexpectedEOF within one.
func (e *Events) Next() (kind string, payload []byte, err error) {
	length, err := e.in.Peek(4)
	switch {
	case len(length) == 0:
		return "", nil, err
	case err != nil:
		return "", nil, unexpected(err)
	case int64(binary.BigEndian.Uint32(length)) > int64(e.limit):
		return "", nil, ErrEventTooLarge
	}
	message, err := e.decoder.Decode(e.in, e.payload)
	if err != nil {
		return "", nil, unexpected(err)
	}
	if message.Payload != nil {
		e.payload = message.Payload
	}
	header := func(name string) string {
		text, _ := message.Headers.Get(name).(eventstream.StringValue)
		return string(text)
	}
	switch header(":message-type") {
	case "exception":
		return "", nil, e.client.DecodeError(0, header(":exception-type"), message.Payload)
	case "error":
		return "", nil, e.client.DecodeError(0, header(":error-code"), []byte(header(":error-message")))
	default:
		return header(":event-type"), message.Payload, nil
	}
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
