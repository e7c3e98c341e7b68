package gateway

import (
	"context"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	reasonWrongMethod = "METHOD_NOT_ALLOWED"
	// lingerTime is how long a refused caller may go on sending before the connection closes.
	lingerTime = 2 * time.Second
)

func invalid(format string, args ...any) *fault.Error {
	return fault.Invalid("INVALID_REQUEST", format, args...)
}

// public returns what the caller may be told about err.
func (g *gateway) public(ctx context.Context, err error) *status.Status {
	received := status.Convert(err)
	switch {
	case reasonOf(received) != "":
		return received
	case received.Code() == codes.InvalidArgument: // Only grpc-gateway's own parsing gives this without a reason.
		return invalid("%s", fault.Clip(received.Message(), 1000)).GRPCStatus()
	default: // A transport's message holds internal addresses.
		return fault.Public(ctx, g.log, err).GRPCStatus()
	}
}

func reasonOf(s *status.Status) string {
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.GetReason()
		}
	}
	return ""
}

func (g *gateway) callFailed(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	writeStatus(w, g.public(r.Context(), err))
}

// refuse answers a request whose body may still be arriving. Many clients read nothing until they
// have sent everything, and would see a reset in place of the answer if the connection closed at once.
func (g *gateway) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := g.public(r.Context(), err)
	control := http.NewResponseController(w)
	if r.ContentLength == 0 || control.EnableFullDuplex() != nil {
		writeStatus(w, refusal)
		return
	}
	w.Header().Set("Connection", "close")
	writeStatus(w, refusal)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func writeStatus(w http.ResponseWriter, s *status.Status) {
	code := runtime.HTTPStatusFromCode(s.Code())
	switch reasonOf(s) {
	case "REQUEST_TOO_LARGE", "FILE_TOO_LARGE":
		code = http.StatusRequestEntityTooLarge
	case reasonWrongMethod:
		code = http.StatusMethodNotAllowed
	}
	if code == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="headrace"`)
	}
	for _, detail := range s.Details() {
		if retry, ok := detail.(*errdetails.RetryInfo); ok {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(retry.GetRetryDelay().AsDuration().Seconds()))))
		}
	}
	body, _ := marshaler{}.Marshal(s.Proto()) // Only a twin can fail, and a status has none.
	writeJSON(w, code, body)
}

func writeJSON(w http.ResponseWriter, code int, body []byte) {
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(code)
	_, _ = w.Write(body) // A failure means that the caller has gone.
}
