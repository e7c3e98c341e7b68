package fault

import (
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The reasons for which a call is turned away before it has had any effect. The same call may pass later.
const (
	// ReasonOverloaded says that a process holds all that it may.
	ReasonOverloaded = "OVERLOADED"
	// ReasonRateExceeded and ReasonQueueFull say that the caller's workspace is at one of its limits.
	ReasonRateExceeded = "REQUEST_RATE_EXCEEDED"
	ReasonQueueFull    = "QUEUE_FULL"
)

// TurnedAway returns a fault with one of those reasons, and the time after which to try again.
func TurnedAway(reason string, delay time.Duration, format string, args ...any) *Error {
	f := New(codes.ResourceExhausted, reason, format, args...)
	f.RetryAfter = delay
	return f
}

// Overloaded says that a process has no room for more of something, under the limit that a flag sets.
func Overloaded(what, flag string) *Error {
	return TurnedAway(ReasonOverloaded, time.Second, "the server has no room for more %s (%s); try again shortly", what, flag)
}

// AsTurnedAway returns the fault in err, which may be another service's status, if TurnedAway made it.
func AsTurnedAway(err error) (*Error, bool) {
	if status.Code(err) != codes.ResourceExhausted {
		return nil, false
	}
	f, ok := errors.AsType[*Error](Relay(err))
	return f, ok && (f.Reason == ReasonOverloaded || f.Reason == ReasonRateExceeded || f.Reason == ReasonQueueFull)
}
