package wire_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/fault"
)

func TestBodiesAreHeldUntilTheirRequestsEnd(t *testing.T) {
	var during func()
	var reason string
	handler := wire.BoundBodies(2000, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, err := wire.ReadBody(r, 1000)
		if next := during; next != nil {
			during = nil
			next()
		}
		reason = fault.Reason(err)
	}))
	post := func(key string, size int, want string) {
		t.Helper()
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(strings.Repeat("x", size)))
		r.Header.Set("Authorization", key)
		if handler.ServeHTTP(httptest.NewRecorder(), r); reason != want {
			t.Errorf("%d bytes from %s: got %q, want %q", size, key, reason, want)
		}
	}
	during = func() {
		post("greedy", 1000, fault.ReasonOverloaded)
		post("other", 800, "")
	}
	post("greedy", 1000, "")
	post("greedy", 1000, "")
}
