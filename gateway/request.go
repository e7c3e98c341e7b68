package gateway

import (
	"bytes"
	"net/http"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/route"
	"github.com/headrace-dev/headrace/internal/telemetry"
)

// admit runs between routing and every handler. The request that it changes is the mux's own copy.
func (g *gateway) admit(next runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, path map[string]string) {
		telemetry.Route(r.Context(), func() string { return patternOf(r) })
		// The mux reads GET /v1/runs/ID:cancel as asking for a run whose id ends in :cancel.
		if r.Method != http.MethodPost && hasAction(r.URL.Path) && g.routes.refuseMethod(w, r) {
			return
		}
		upload := r.URL.Path == route.Upload || hasAction(r.URL.Path) && patternOf(r) == route.Ingest
		err := g.checkAddress(r)
		if err == nil && !upload && r.ContentLength != 0 {
			err = g.readBody(r)
		}
		if err != nil {
			g.refuse(w, r, err)
			return
		}
		// grpc-gateway makes metadata and deadlines of the peer's address and several headers, whatever its options say.
		kept := http.Header{"Authorization": r.Header["Authorization"], lastEventID: r.Header[lastEventID]}
		if upload {
			kept["Content-Type"] = r.Header["Content-Type"]
		}
		r.Header, r.Host, r.RemoteAddr = kept, "", ""
		next(w, r, path)
	}
}

func (g *gateway) checkAddress(r *http.Request) error {
	if !utf8.ValidString(r.URL.Path) {
		return wire.Invalid("the path is not valid UTF-8")
	}
	if r.URL.RawQuery == "" {
		return nil
	}
	return g.routes.checkQuery(r)
}

// wholeBody is a request body that is in memory and within the limit.
type wholeBody struct{ bytes.Buffer }

func (*wholeBody) Close() error { return nil }

// readBody comes before the generated handlers, which would reduce an error from reading to its text.
func (g *gateway) readBody(r *http.Request) error {
	data, err := wire.ReadKeyedBody(r, g.requestBytes)
	if err == nil {
		r.Body = &wholeBody{*bytes.NewBuffer(data)}
	}
	return err
}
