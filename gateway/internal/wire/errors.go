package wire

import (
	"context"
	"io"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"strings"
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

// Invalid returns a fault in the form of a request.
func Invalid(format string, args ...any) *fault.Error {
	return fault.Invalid("INVALID_REQUEST", format, args...)
}

// WrongMethod sets the header Allow, and returns the fault to answer with.
func WrongMethod(w http.ResponseWriter, r *http.Request, allowed ...string) *fault.Error {
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return fault.New(codes.Unimplemented, reasonWrongMethod, "%s takes %s, not %s",
		fault.Quote(r.URL.Path), strings.Join(allowed, " or "), fault.Clip(r.Method, 20))
}

// Public returns what the caller may be told about err.
func Public(ctx context.Context, log *slog.Logger, err error) *status.Status {
	received := status.Convert(err)
	switch {
	case Reason(received) != "":
		return received
	case received.Code() == codes.InvalidArgument: // Only grpc-gateway's own parsing gives this without a reason.
		return Invalid("%s", fault.Clip(received.Message(), 1000)).GRPCStatus()
	default: // A transport's message holds internal addresses.
		return fault.Public(ctx, log, err).GRPCStatus()
	}
}

// Reason returns the constant that names a failure, or "".
func Reason(s *status.Status) string {
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.GetReason()
		}
	}
	return ""
}

// RetrySeconds returns how long a failure asks the caller to wait, or 0.
func RetrySeconds(s *status.Status) int {
	for _, detail := range s.Details() {
		if retry, ok := detail.(*errdetails.RetryInfo); ok {
			return int(math.Ceil(retry.GetRetryDelay().AsDuration().Seconds()))
		}
	}
	return 0
}

// HTTPStatus returns the usual HTTP status of a failure.
func HTTPStatus(s *status.Status) int {
	switch Reason(s) {
	case "REQUEST_TOO_LARGE", "FILE_TOO_LARGE":
		return http.StatusRequestEntityTooLarge
	case ReasonTooSlow:
		return http.StatusRequestTimeout
	case reasonWrongMethod:
		return http.StatusMethodNotAllowed
	default:
		return runtime.HTTPStatusFromCode(s.Code())
	}
}

// WriteFailure answers with body, and with the headers that the failure calls for.
func WriteFailure(w http.ResponseWriter, code int, s *status.Status, body []byte) {
	if code == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="headrace"`)
	}
	if seconds := RetrySeconds(s); seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
	WriteJSON(w, code, body)
}

// Refuse has answer reply to a request whose body may still be arriving. Many clients read nothing until they
// have sent everything, and would see a reset in place of the answer if the connection closed at once.
func Refuse(w http.ResponseWriter, r *http.Request, answer func()) {
	control := http.NewResponseController(w)
	if r.ContentLength == 0 || control.EnableFullDuplex() != nil {
		answer()
		return
	}
	w.Header().Set("Connection", "close")
	answer()
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		body := r.Body
		if timed, ok := body.(*timedBody); ok {
			body = timed.ReadCloser // It would move the deadline.
		}
		_, _ = io.Copy(io.Discard, body)
	}
}
