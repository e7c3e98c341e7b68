package gemini

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// status is Google's form of an error.
type status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Details []struct {
		Reason     string `json:"reason"`
		RetryDelay string `json:"retryDelay"`
		Violations []struct {
			QuotaID string `json:"quotaId"`
		} `json:"violations"`
	} `json:"details"`
}

// reported returns the fault for an error that the server sent, as a reply or within one. A bad key comes
// as a 400, the wait comes in the body, and a 429 may mean that the day's quota or the credit is spent.
func reported(call *provider.Call, body []byte) error {
	var reply struct {
		Error status `json:"error"`
	}
	_ = json.Unmarshal(body, &reply, provider.Lenient) // What is not JSON is shown as it is.
	report := reply.Error
	code, place := call.Status, fmt.Sprintf("HTTP %d", call.Status)
	if code == http.StatusOK {
		code, place = report.Code, "the server reported an error"
	}
	message := cmp.Or(report.Message, string(body), http.StatusText(code))
	failure := provider.Refine(provider.FailureOf(code), message)
	if failure == provider.RateLimited && (strings.Contains(message, "credits are depleted") || strings.Contains(message, "spending cap")) {
		failure = provider.OutOfQuota
	}
	var wait time.Duration
	for _, detail := range report.Details {
		if strings.HasPrefix(detail.Reason, "API_KEY_") {
			failure = provider.BadKey
		}
		for _, violation := range detail.Violations {
			if strings.Contains(violation.QuotaID, "PerDay") {
				failure = provider.OutOfQuota
			}
		}
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			wait = min(delay, 24*time.Hour)
		}
	}
	failed := call.Fault(failure, "%s: %s", place, message)
	failed.RetryAfter = max(failed.RetryAfter, wait)
	return failed
}
