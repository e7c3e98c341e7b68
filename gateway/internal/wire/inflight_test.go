package wire_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/fault"
)

// byPrefix knows keys of the form WORKSPACE/NAME.
func byPrefix(r *http.Request) (string, error) {
	workspace, _, known := strings.Cut(r.Header.Get("Authorization"), "/")
	if !known {
		return "", fault.New(codes.Unauthenticated, "KEY_INVALID", "no such key")
	}
	return workspace, nil
}

func TestBodiesAreHeldByWorkspaceUntilTheirRequestsEnd(t *testing.T) {
	var during func()
	var reason string
	handler := wire.BoundBodies(200_000, byPrefix, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, err := wire.ReadKeyedBody(r, 100_000)
		if next := during; next != nil {
			during = nil
			next()
		}
		reason = fault.Reason(err)
	}))
	post := func(key string, size int, want string) (unread int) {
		t.Helper()
		body := strings.NewReader(strings.Repeat("x", size))
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", body)
		r.Header.Set("Authorization", key)
		if handler.ServeHTTP(httptest.NewRecorder(), r); reason != want {
			t.Errorf("%d bytes from %s: got %q, want %q", size, key, reason, want)
		}
		return body.Len()
	}
	during = func() {
		post("greedy/second", 100_000, fault.ReasonOverloaded)
		post("other/first", 80_000, "")
		if unread := post("made-up", 80_000, "KEY_INVALID"); unread != 80_000 {
			t.Errorf("only %d bytes of a stranger's body were left unread", unread)
		}
	}
	post("greedy/first", 100_000, "")
	post("greedy/first", 100_000, "")
}

// piped is a reply whose request arrives on a connection in memory.
type piped struct {
	http.ResponseWriter
	conn net.Conn
}

func (p piped) SetReadDeadline(by time.Time) error { return p.conn.SetReadDeadline(by) }

func TestABodyMayBeLongButNotSlow(t *testing.T) {
	for piece, want := range map[int]string{64 << 10: "", 100: wire.ReasonTooSlow} {
		synctest.Test(t, func(t *testing.T) {
			server, client := net.Pipe()
			sent := make(chan struct{})
			go func() {
				defer close(sent)
				defer client.Close()
				for range 10 {
					time.Sleep(20 * time.Second) // On the test's own clock.
					_, _ = client.Write(make([]byte, piece))
				}
			}()
			r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", io.NopCloser(server))
			wire.BoundBodies(0, byPrefix, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if _, err := wire.ReadBody(r, 1<<20); fault.Reason(err) != want {
					t.Errorf("%d bytes every 20 s: got %v, want %q", piece, err, want)
				}
			})).ServeHTTP(piped{httptest.NewRecorder(), server}, r)
			_ = server.Close()
			<-sent
		})
	}
}
