package openai

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// longestReport is how much of an unexpected reply is searched for an error.
const longestReport = 64 << 10

// failures holds the error types and codes that say more than the HTTP status does.
var failures = map[string]provider.Failure{
	"insufficient_quota":           provider.OutOfQuota,
	"credit_balance_exhausted":     provider.OutOfQuota,
	"project_spend_limit_exceeded": provider.OutOfQuota,
	"exceeded_current_quota_error": provider.OutOfQuota,
	"Arrearage":                    provider.OutOfQuota,
	"context_length_exceeded":      provider.TooLong,
	"exceed_context_size_error":    provider.TooLong,
	"tool_use_failed":              provider.Garbled,
	"moderation_blocked":           provider.Refused,
	"data_inspection_failed":       provider.Refused,
	"rate_limit_exceeded":          provider.RateLimited,
	"slow_down":                    provider.RateLimited,
	"invalid_api_key":              provider.BadKey,
	"content_filter":               provider.Refused,
	"content_policy_violation":     provider.Refused,
}

// reported returns the fault for an error that the server sent, as a reply or within one.
func reported(call *provider.Call, body []byte) error {
	var decoded any
	if json.Unmarshal(body, &decoded, provider.Lenient) != nil {
		decoded = nil
	}
	if outer, ok := decoded.(map[string]any); ok && outer["error"] != nil {
		// A text beside a message is only the name of the status.
		if _, text := outer["error"].(string); !text || outer["message"] == nil {
			decoded = outer["error"]
		}
	}
	return describe(call, decoded, string(body))
}

// describe reads an error of any of the shapes in use. If it finds no message, it shows the raw text.
func describe(call *provider.Call, report any, raw string) error {
	fields, _ := report.(map[string]any)
	message := cmp.Or(text(report), text(fields["message"]), text(fields["detail"]), raw, http.StatusText(call.Status))
	if metadata, ok := fields["metadata"].(map[string]any); ok && text(metadata["raw"]) != "" {
		message += ": " + text(metadata["raw"]) // OpenRouter's upstream provider
	}

	status, place := call.Status, fmt.Sprintf("HTTP %d", call.Status)
	if status == http.StatusOK {
		status, place = cmp.Or(errorStatus(fields["status_code"]), errorStatus(fields["code"])), "the server reported an error"
	}
	failure := cmp.Or(failures[text(fields["type"])], failures[text(fields["code"])], provider.FailureOf(status))
	if status == http.StatusRequestEntityTooLarge {
		failure = provider.TooLong // Groq calls it a rate limit, but no wait would help.
	}
	return call.Fault(provider.Refine(failure, message), "%s: %s", place, message)
}

func text(v any) string {
	s, _ := v.(string)
	return s
}

// errorStatus returns v if it is the HTTP status of an error, and otherwise 0.
func errorStatus(v any) int {
	if n, ok := v.(float64); ok && n >= 400 && n < 600 {
		return int(n)
	}
	return 0
}
