package sse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

func FuzzReader(f *testing.F) {
	f.Add([]byte(": hi\n\nevent: a\ndata: one\ndata:two\nid: 1\n\nerror: x\n\ndata: a line that is longer than the buffer\n\ndata: cut"), uint8(3))
	f.Add([]byte("data: "+string(bytes.Repeat([]byte("x"), 200))+"\n\n"), uint8(1))
	const limit = 100
	read := func(in io.Reader, buffer int) (events []string, err error) {
		for r := NewReader(bufio.NewReaderSize(in, buffer), limit); ; {
			event, err := r.Next()
			if err != nil {
				return events, err
			}
			if len(event.Data) == 0 || len(event.Data) > limit {
				return nil, fmt.Errorf("an event has %d bytes", len(event.Data))
			}
			events = append(events, fmt.Sprintf("%q %q", event.Name, event.Data))
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		fuzzing.Bounded(t, len(stream))
		want, end := read(bytes.NewReader(stream), 16)
		if !errors.Is(end, io.EOF) && !errors.Is(end, ErrTooLarge) {
			t.Fatal(end)
		}
		if got, err := read(fuzzing.Pieces(stream, piece), 16); !slices.Equal(got, want) || !errors.Is(err, end) {
			t.Fatalf("in pieces of %d, %q gives %s, %v; want %s, %v", piece, stream, got, err, want, end)
		}
		if errors.Is(end, io.EOF) && !bytes.Contains(stream, []byte("\r")) {
			if got, _ := read(bytes.NewReader(bytes.ReplaceAll(stream, []byte("\n"), []byte("\r\n"))), 4096); !slices.Equal(got, want) {
				t.Fatalf("with CRLF, %q gives %s; want %s", stream, got, want)
			}
		}
	})
}
