package anthropic

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// failures classifies errors by type, since one in a stream has no status.
var failures = map[string]provider.Failure{
	"invalid_request_error": provider.Rejected,
	"not_found_error":       provider.Rejected,
	"request_too_large":     provider.TooLong,
	"authentication_error":  provider.BadKey,
	"permission_error":      provider.BadKey,
	"billing_error":         provider.OutOfQuota,
	"rate_limit_error":      provider.RateLimited,
}

// reported returns the fault for an error that the server sent, as a reply or within one.
func reported(call *provider.Call, body []byte) error {
	var report struct {
		Error struct {
			Type    string `json:"type"`
			Message string `json:"message"`
			Details struct {
				Code string `json:"error_code"`
			} `json:"details"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &report, provider.Lenient) // Any other shape is shown as it came.
	e := report.Error
	failure := cmp.Or(failures[e.Type], provider.FailureOf(call.Status))
	// An empty account is an invalid request that only its message tells apart.
	if e.Details.Code == "enforced_spend_limit_reached" || strings.Contains(e.Message, "credit balance is too low") {
		failure = provider.OutOfQuota
	}
	place := fmt.Sprintf("HTTP %d", call.Status)
	if call.Status == http.StatusOK {
		place = "the server reported an error"
	}
	return call.Fault(provider.Refine(failure, e.Message), "%s: %s", place, cmp.Or(e.Message, string(body), http.StatusText(call.Status)))
}
