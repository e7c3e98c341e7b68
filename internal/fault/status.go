package fault

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	domain = "headrace.dev"
	// ReasonUnavailable is the reason of a call that failed because a part of the platform is down.
	ReasonUnavailable = "UNAVAILABLE"
)

// GRPCStatus is the fault as it travels.
func (e *Error) GRPCStatus() *status.Status {
	details := []protoadapt.MessageV1{&errdetails.ErrorInfo{Reason: e.Reason, Domain: domain}}
	if e.RetryAfter > 0 {
		details = append(details, &errdetails.RetryInfo{RetryDelay: durationpb.New(e.RetryAfter)})
	}
	for _, detail := range e.Details {
		details = append(details, protoadapt.MessageV1Of(detail))
	}
	plain := status.New(e.Code, strings.ToValidUTF8(e.Message, "\uFFFD"))
	if detailed, err := plain.WithDetails(details...); err == nil {
		return detailed
	}
	return plain
}

// Public returns what a caller may be told about err. Anything that is not a
// fault, another service's status included, is logged and hidden behind a reference.
func Public(ctx context.Context, log *slog.Logger, err error) *Error {
	if f, ok := errors.AsType[*Error](err); ok {
		return f
	}
	switch {
	// A call that was passed on with ctx's deadline may report it a moment before ctx does.
	case errors.Is(ctx.Err(), context.DeadlineExceeded), atDeadline(ctx) && (status.Code(err) == codes.DeadlineExceeded || errors.Is(err, context.DeadlineExceeded)):
		return New(codes.DeadlineExceeded, "DEADLINE_EXCEEDED", "the call's deadline passed")
	case ctx.Err() != nil:
		return New(codes.Canceled, "CANCELLED", "the call was cancelled")
	}
	reference := rand.Text()[:10]
	log.ErrorContext(ctx, "call failed", "reference", reference, "error", err)
	if Unavailable(err) {
		return New(codes.Unavailable, ReasonUnavailable, "a database or service that this needs is down; try again (log reference %s)", reference)
	}
	return New(codes.Internal, "INTERNAL", "internal error (log reference %s)", reference)
}

// Relay makes another Headrace service's fault this caller's own. Any other
// error, and a service's report that it is down, is returned as it is.
func Relay(err error) error {
	received, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	relayed := &Error{Code: received.Code(), Message: received.Message()}
	for _, detail := range received.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			if detail.GetDomain() == domain {
				relayed.Reason = detail.GetReason()
			}
		case *errdetails.RetryInfo:
			relayed.RetryAfter = detail.GetRetryDelay().AsDuration()
		case proto.Message:
			relayed.Details = append(relayed.Details, detail)
		}
	}
	if relayed.Reason == "" || relayed.Reason == ReasonUnavailable {
		return err
	}
	return relayed
}
