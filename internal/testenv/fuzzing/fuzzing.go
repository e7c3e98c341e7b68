// Package fuzzing holds the properties that fuzz tests share. The fuzzer itself reports a panic, and an input that takes ten seconds.
package fuzzing

import (
	"archive/zip"
	"bytes"
	"io"
	"runtime/metrics"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	baseBytes    = 64 << 20
	bytesPerByte = 4 << 10
)

// Bounded fails the test if, by its end, it has allocated out of all proportion to an input of this size.
// That measures work as well as memory, and unlike time it is the same on a busy machine.
func Bounded(t *testing.T, size int) {
	before := allocated()
	t.Cleanup(func() {
		if spent := allocated() - before; spent > baseBytes+bytesPerByte*uint64(size) {
			t.Errorf("an input of %d bytes took %d MiB", size, spent>>20)
		}
	})
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Refusal requires a fault with a reason, and a message of a length that a person can read.
func Refusal(t *testing.T, err error) {
	t.Helper()
	if fault.Reason(err) == "" || err.Error() == "" || len(err.Error()) > 8<<10 {
		t.Fatalf("the refusal %.300q (%T, %d bytes) has no reason, or its message is unfit", err, err, len(err.Error()))
	}
}

// Inside reports whether a line and a column, both from 1, are on a character of text or just after a line's last.
func Inside(text string, line, column int) bool {
	lines := strings.Split(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), "\n")
	return line >= 1 && line <= len(lines) && column >= 1 && column <= utf8.RuneCountInString(lines[line-1])+1
}

// Pieces reads data at most size bytes at a time, or all at once if size is 0.
func Pieces(data []byte, size uint8) io.Reader {
	if size == 0 {
		return bytes.NewReader(data)
	}
	return pieces{bytes.NewReader(data), int(size)}
}

type pieces struct {
	from io.Reader
	size int
}

func (p pieces) Read(into []byte) (int, error) { return p.from.Read(into[:min(len(into), p.size)]) }

// Zip packs pairs of a name and a content, so that a fuzzer's changes reach the parts and not only their checksums.
func Zip(parts ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(parts); i += 2 {
		part, _ := w.CreateHeader(&zip.FileHeader{Name: parts[i]}) // Writes to memory do not fail.
		_, _ = io.WriteString(part, parts[i+1])
	}
	_ = w.Close()
	return out.Bytes()
}
