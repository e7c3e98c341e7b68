package provider

import (
	"errors"
	"regexp"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
)

// FailureIn returns the failure that err is, or the zero Failure if err is no fault, such as a cancellation.
func FailureIn(err error) Failure {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return Failure{f.Code, f.Reason}
	}
	return Failure{}
}

// Retryable reports whether the same request to the same model may succeed a moment later.
func Retryable(err error) bool {
	failure := FailureIn(err)
	return Unhealthy(err) && failure != Silent || failure == RateLimited || failure == Empty || failure == Garbled
}

// Unhealthy reports whether err speaks against the server rather than the request or the account.
func Unhealthy(err error) bool {
	failure := FailureIn(err)
	return failure == Broken || failure == Unreachable || failure == Silent || failure == CutShort
}

// CanFallBack reports whether another model may answer where this one failed. A refusal is not
// taken to another model, and neither is a request that the gateway itself found faulty.
func CanFallBack(err error) bool {
	switch FailureIn(err) {
	case BadKey, OutOfQuota, Rejected, TooLong, Silent, Unsupported:
		return true
	default:
		return Retryable(err)
	}
}

// RetryAfter returns how long the provider asked callers to wait, or 0.
func RetryAfter(err error) time.Duration {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f.RetryAfter
	}
	return 0
}

var overflow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)maximum context length|(prompt|input) is too long|exceeds? (the )?(model's )?(available )?context (size|window|limit|length)|` +
		`input token count.*exceeds|too many input tokens|exceeded model token limit|range of input length|reduce the length of the messages`)
})

// Refine turns a rejection into TooLong if its message says so. Most providers have no code for that.
func Refine(failure Failure, message string) Failure {
	if failure == Rejected && overflow().MatchString(message) {
		return TooLong
	}
	return failure
}
