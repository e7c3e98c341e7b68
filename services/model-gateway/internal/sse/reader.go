// Package sse reads server-sent events without allocating for each.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge is the error for an event that passes the reader's limit.
var ErrTooLarge = errors.New("an event is too large")

// Event is one event. Its bytes are valid until the next is read.
type Event struct {
	Name []byte
	Data []byte
}

// Reader reads the events of one stream, whose lines end in LF or CRLF.
type Reader struct {
	in               *bufio.Reader
	limit            int
	name, data, long []byte
}

// NewReader returns a reader of events whose data has at most limit bytes.
func NewReader(in *bufio.Reader, limit int) *Reader {
	return &Reader{in: in, limit: limit}
}

// Next returns the next event that has data, or io.EOF. The last event may lack
// its blank line, but a line that the end of the stream cuts is dropped.
func (r *Reader) Next() (Event, error) {
	r.name, r.data = r.name[:0], r.data[:0]
	for {
		line, err := r.line()
		if err != nil && !errors.Is(err, io.EOF) {
			return Event{}, err
		}
		if len(line) == 0 {
			if data := bytes.TrimSpace(r.data); len(data) > 0 {
				return Event{Name: r.name, Data: data}, nil
			}
			if err != nil {
				return Event{}, err
			}
			r.name, r.data = r.name[:0], r.data[:0]
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			r.name = append(r.name[:0], value...)
		case "error": // Not in the standard, but how llama.cpp used to report one.
			r.name = append(r.name[:0], field...)
			fallthrough
		case "data":
			if len(r.data)+len(value) > r.limit {
				return Event{}, ErrTooLarge
			}
			r.data = append(append(r.data, value...), '\n')
		}
	}
}

// line returns the next whole line without its ending.
func (r *Reader) line() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		r.long = append(r.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			if len(r.long) > r.limit+len("data: \r") {
				return nil, ErrTooLarge
			}
			line, err = r.in.ReadSlice('\n')
			r.long = append(r.long, line...)
		}
		line = r.long
	}
	if err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(line[:len(line)-1], []byte("\r")), nil
}
