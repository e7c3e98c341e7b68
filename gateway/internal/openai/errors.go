package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/fault"
)

// failure is an error as OpenAI words it, with Headrace's reason beside it.
type failure struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
	Reason  string  `json:"reason"`
	RunID   string  `json:"run_id,omitzero"`
	// These repeat what the status line and the headers say, since a stream has sent those already.
	Status     int `json:"status"`
	RetryAfter int `json:"retry_after,omitzero"`

	// lasting means that an attempt soon after would fail too, although clients retry this status.
	lasting bool
}

// fieldError refuses a request for one of its fields.
type fieldError struct{ param, cause string }

func (e fieldError) Error() string { return e.param + ": " + e.cause }

func badField(param, format string, args ...any) error {
	return fieldError{param, fmt.Sprintf(format, args...)}
}

// within places a field's error inside an item of a list.
func within(list string, i int, err error) error {
	if e, ok := errors.AsType[fieldError](err); ok {
		return fieldError{fmt.Sprintf("%s[%d].%s", list, i, e.param), e.cause}
	}
	return err
}

func (f *Face) describe(ctx context.Context, err error) (*status.Status, failure) {
	var param *string
	run, _ := errors.AsType[runError](err)
	if run.error != nil {
		err = run.error
	}
	if e, ok := errors.AsType[fieldError](err); ok {
		param, err = &e.param, wire.Invalid("%v", e)
	}
	s := wire.Public(ctx, f.Log, err)
	reason := wire.Reason(s)
	d := failure{Message: s.Message(), Param: param, Code: strings.ToLower(reason), Reason: reason, Status: wire.HTTPStatus(s), RetryAfter: wire.RetrySeconds(s)}
	switch reason {
	case "INVALID_MODEL", "CONNECTION_NOT_FOUND", "MODEL_NOT_CONFIGURED", "FLOW_NOT_FOUND", reasonNoModel:
		d.Status, d.Code = http.StatusNotFound, "model_not_found"
	case "CONTEXT_TOO_LONG":
		d.Status, d.Code = http.StatusBadRequest, "context_length_exceeded"
	case "RATE_LIMITED", fault.ReasonRateExceeded:
		d.Code = "rate_limit_exceeded"
	case "QUOTA_EXHAUSTED", "BUDGET_EXCEEDED":
		d.Status, d.Type, d.Code, d.lasting = http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota", true
	case "MODEL_AUTH", "REPLY_TOO_LARGE": // A 401 would blame the caller's key, and a 429 their pace.
		d.Status, d.lasting = http.StatusBadGateway, true
	case "MODEL_EMPTY":
		d.Status = http.StatusBadGateway
	}
	if s.Code() == codes.Unauthenticated {
		d.Code = "invalid_api_key"
	}
	d.placeRun(run)
	if d.Type == "" {
		d.Type = typeOf(d.Status)
	}
	return s, d
}

func typeOf(status int) string {
	switch {
	case status == http.StatusUnauthorized:
		return "authentication_error"
	case status == http.StatusForbidden:
		return "permission_error"
	case status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case status >= http.StatusInternalServerError:
		return "server_error"
	default:
		return "invalid_request_error"
	}
}

func (d failure) body() []byte {
	body, _ := json.Marshal(map[string]failure{"error": d}) // A status holds only valid UTF-8.
	return body
}

func (f *Face) fail(ctx context.Context, w http.ResponseWriter, err error) {
	s, d := f.describe(ctx, err)
	if d.lasting {
		w.Header().Set(shouldRetry, "false")
	}
	wire.WriteFailure(w, d.Status, s, append(d.body(), '\n'))
}
