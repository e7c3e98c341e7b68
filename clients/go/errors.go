package headrace

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Error is a call that failed. A run that fails is not one: see its State and Error.
type Error struct {
	Code codes.Code
	// Reason is a constant such as "FLOW_NOT_FOUND". It is empty if the failure is not the server's answer.
	Reason  string
	Message string
	// RetryAfter is the pause that the server asked for, if it did.
	RetryAfter time.Duration

	status *status.Status
}

func (e *Error) Error() string {
	return "headrace: " + cmp.Or(e.Reason, e.Code.String()) + ": " + e.Message
}

// GRPCStatus returns the status with all its details.
func (e *Error) GRPCStatus() *status.Status { return e.status }

// Is lets [errors.Is] find the errors of a context.
func (e *Error) Is(target error) bool {
	return e.Code == codes.Canceled && target == context.Canceled || e.Code == codes.DeadlineExceeded && target == context.DeadlineExceeded
}

// Reason returns the reason of an error from a [Client] or a generated stub, or "".
func Reason(err error) string {
	if failure, ok := errors.AsType[*Error](typed(err)); ok {
		return failure.Reason
	}
	return ""
}

// typed turns a gRPC status into an [*Error], and leaves other errors as they are.
func typed(err error) error {
	s, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	e := &Error{Code: s.Code(), Message: s.Message(), status: s}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			e.Reason = detail.GetReason()
		case *errdetails.RetryInfo:
			e.RetryAfter = detail.GetRetryDelay().AsDuration()
		}
	}
	return e
}

// broken reports whether the server or the way to it failed, so that the call may or may not have had its effect.
// A stream that a proxy resets ends as Internal, without a reason.
func (e *Error) broken() bool {
	return e.Code == codes.Unavailable || e.Code == codes.Internal && e.Reason == ""
}
