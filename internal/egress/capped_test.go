package egress

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/headrace-dev/headrace/internal/fault"
)

func TestCapped(t *testing.T) {
	const reply = "0123456789"
	for _, pace := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader} {
		for limit := range len(reply) + 2 {
			capped := Capped(pace(strings.NewReader(reply)), limit)
			got, err := io.ReadAll(capped)
			if limit >= len(reply) {
				if string(got) != reply || err != nil {
					t.Errorf("limit %d: %q, %v", limit, got, err)
				}
				continue
			}
			if string(got) != reply[:limit] || fault.Reason(err) != ReasonTooLarge || !strings.Contains(err.Error(), "--max-reply-bytes") {
				t.Errorf("limit %d: %q, %v", limit, got, err)
			}
			if n, err := capped.Read(make([]byte, 1)); n != 0 || fault.Reason(err) != ReasonTooLarge {
				t.Errorf("limit %d: a further read gives %d, %v", limit, n, err)
			}
		}
	}
}
