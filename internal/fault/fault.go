// Package fault is the one kind of error that users see: a canonical code, a
// constant reason and a message that gives the place, the cause and the fix.
package fault

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// Error is a failure whose message is safe to show to the caller.
type Error struct {
	Code codes.Code
	// Reason is a constant in capitals, such as FLOW_NOT_FOUND.
	Reason  string
	Message string
	// RetryAfter is how long to wait before trying again; zero if unknown.
	RetryAfter time.Duration
	// Details travel in the status beside the reason.
	Details []proto.Message
}

func (e *Error) Error() string { return e.Message }

// New returns a fault with a formatted message.
func New(code codes.Code, reason, format string, args ...any) *Error {
	return &Error{Code: code, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns a fault in what the caller sent.
func Invalid(reason, format string, args ...any) *Error {
	return New(codes.InvalidArgument, reason, format, args...)
}

// Refused returns a fault for a sound request that the present state does not allow.
func Refused(reason, format string, args ...any) *Error {
	return New(codes.FailedPrecondition, reason, format, args...)
}

// NotFound says that the caller's workspace has no such thing.
func NotFound(reason, thing, name string) *Error {
	return New(codes.NotFound, reason, "no %s %s", thing, Quote(name))
}

// Reason returns the reason of the fault in err, or "" if there is none.
func Reason(err error) string {
	if f, ok := errors.AsType[*Error](err); ok {
		return f.Reason
	}
	return ""
}

// ErrUnavailable marks a failure of the platform's own database, store or
// services. It says nothing about the request, which may succeed later.
var ErrUnavailable = errors.New("unavailable")

// Unavailable reports whether err comes from a part of the platform being down or overloaded.
// Calls then fail, and runs wait.
func Unavailable(err error) bool {
	if f, ok := AsTurnedAway(err); ok {
		return f.Reason == ReasonOverloaded
	}
	if _, ok := errors.AsType[*Error](err); ok {
		return false
	}
	return errors.Is(err, ErrUnavailable) || status.Code(err) == codes.Unavailable
}

// Unanswered makes an outage of a call to a part of the platform that failed for want of an answer by ctx's deadline,
// which must be the platform's own and not a user's. The other side may report the deadline a moment before ctx does.
func Unanswered(ctx context.Context, err error) error {
	if err != nil && atDeadline(ctx) {
		return fmt.Errorf("%w: %w: %s", ErrUnavailable, context.DeadlineExceeded, err.Error())
	}
	return err
}

func atDeadline(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < 10*time.Millisecond
}

// Quote quotes a user's text for a message, cut to a length that stays readable.
func Quote(text string) string {
	return fmt.Sprintf("%q", Clip(text, 120))
}

// Clip cuts text to at most limit bytes, between characters, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
