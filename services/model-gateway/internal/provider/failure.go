package provider

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Failure is one way in which a model call goes wrong. None has the reason UNAVAILABLE, which would
// make a run wait for the platform, or the code UNAUTHENTICATED, which would blame the caller's key.
type Failure struct {
	Code   codes.Code
	Reason string
}

// The failures of a provider.
var (
	Rejected    = Failure{codes.InvalidArgument, "MODEL_ERROR"}
	Broken      = Failure{codes.Unavailable, "MODEL_ERROR"}
	BadKey      = Failure{codes.FailedPrecondition, "MODEL_AUTH"}
	RateLimited = Failure{codes.ResourceExhausted, "RATE_LIMITED"}
	OutOfQuota  = Failure{codes.FailedPrecondition, "QUOTA_EXHAUSTED"}
	Unreachable = Failure{codes.Unavailable, "MODEL_UNREACHABLE"}
	Silent      = Failure{codes.DeadlineExceeded, "MODEL_TIMEOUT"}
	CutShort    = Failure{codes.Unavailable, "MODEL_INTERRUPTED"}
	Refused     = Failure{codes.FailedPrecondition, "MODEL_REFUSED"}
	Empty       = Failure{codes.FailedPrecondition, "MODEL_EMPTY"}
	TooLong     = Failure{codes.InvalidArgument, "CONTEXT_TOO_LONG"}
	// Unsupported is a request for something that the model or its API lacks.
	Unsupported = Failure{codes.InvalidArgument, "MODEL_UNSUPPORTED"}
	// Garbled is a tool call that the model wrote so badly that the provider withheld it.
	Garbled  = Failure{codes.Aborted, "MODEL_ERROR"}
	TooLarge = Failure{codes.ResourceExhausted, egress.ReasonTooLarge}
)

const (
	longestCause = 1000
	longestWait  = 24 * time.Hour
)

// FailureOf classifies the HTTP status of an error, which is 0 if the provider gave none.
func FailureOf(status int) Failure {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return BadKey
	case status == http.StatusPaymentRequired:
		return OutOfQuota
	case status == http.StatusTooManyRequests:
		return RateLimited
	case status == http.StatusRequestTimeout, status < http.StatusMultipleChoices, status >= http.StatusInternalServerError:
		return Broken
	default:
		return Rejected
	}
}

// Fault words a failure of this call. Every message passes through here, and so loses the secret.
func (c *Call) Fault(failure Failure, format string, args ...any) *fault.Error {
	conn := c.endpoint.Connection
	cause := strings.Join(strings.Fields(conn.Redact(fmt.Sprintf(format, args...))), " ")
	cause = fault.Clip(strings.ToValidUTF8(strings.ReplaceAll(cause, "\x00", ""), "\uFFFD"), longestCause)
	if failure == BadKey {
		cause += "; check " + c.endpoint.KeySetting
	}
	failed := fault.New(failure.Code, failure.Reason, "model %s: %s", fault.Quote(conn.Name+"/"+c.model), cause)
	failed.RetryAfter = retryAfter(c.Header)
	return failed
}

// TooLarge is the fault of an answer that passes the cap on replies.
func (c *Call) TooLarge() *fault.Error {
	return c.Fault(TooLarge, "the answer is larger than the limit of %d bytes (--max-reply-bytes)", c.endpoint.Limits.ReplyBytes)
}

// retryAfter returns how long the provider asks callers to wait, or 0.
func retryAfter(header http.Header) time.Duration {
	var seconds float64
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		seconds = s
	} else if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(at).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, longestWait.Seconds()) * float64(time.Second))
	}
	return 0
}

// Fault words a failure that no exchange is behind.
func (e *Endpoint) Fault(model string, failure Failure, format string, args ...any) *fault.Error {
	return (&Call{endpoint: e, model: model}).Fault(failure, format, args...)
}
