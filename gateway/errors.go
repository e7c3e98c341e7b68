package gateway

import (
	"context"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
)

func (g *gateway) callFailed(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	writeStatus(w, wire.Public(r.Context(), g.log, err))
}

func (g *gateway) refuse(w http.ResponseWriter, r *http.Request, err error) {
	wire.Refuse(w, r, func() { writeStatus(w, wire.Public(r.Context(), g.log, err)) })
}

func writeStatus(w http.ResponseWriter, s *status.Status) {
	body, _ := marshaler{}.Marshal(s.Proto()) // Only a twin can fail, and a status has none.
	wire.WriteFailure(w, wire.HTTPStatus(s), s, body)
}
