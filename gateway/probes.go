package gateway

import (
	"context"
	"errors"
	"net/http"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Probes serves /healthz, which passes while the process answers, and /readyz, which passes while ready
// returns nil. Neither needs a key, so of ready's errors only a fault's message is shown.
// Other requests go to next, or get a 404 if it is nil.
func Probes(ready func(context.Context) error, next http.Handler) http.Handler {
	if next == nil {
		next = http.HandlerFunc(noRoute)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			probe(w, r, func(context.Context) error { return nil })
		case "/readyz":
			probe(w, r, ready)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func probe(w http.ResponseWriter, r *http.Request, check func(context.Context) error) {
	if !allowRead(w, r) {
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	err := check(r.Context())
	if err == nil {
		wire.WriteJSON(w, http.StatusOK, []byte(`{"status":"ok"}`+"\n"))
		return
	}
	message := "not ready: the process is starting or stopping, or a database or service that it needs is down"
	if known, ok := errors.AsType[*fault.Error](err); ok {
		message = known.Message
	}
	writeStatus(w, fault.New(codes.Unavailable, fault.ReasonUnavailable, "%s", message).GRPCStatus())
}
