package bedrock

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

func (m *Model) refusal(call *provider.Call, body []byte) error {
	return reported(call, m.client.DecodeError(call.Status, call.Header.Get(awsconn.ErrorTypeHeader), body))
}

// reported returns the fault for an error that Bedrock sent, as a reply or within one.
func reported(call *provider.Call, report *awsconn.Error) error {
	place := "the server reported an error"
	if report.Status != 0 {
		place = fmt.Sprintf("HTTP %d", report.Status)
	}
	return call.Fault(classify(report), "%s: %v", place, report)
}

// classify reads the message where Bedrock gives several failures one code.
func classify(report *awsconn.Error) provider.Failure {
	says := func(text string) bool { return strings.Contains(report.Message, text) }
	invalid := report.Code == "ValidationException" || report.Status == http.StatusBadRequest
	switch {
	case report.Code == "ServiceQuotaExceededException", report.Throttled() && says("tokens per day"):
		return provider.OutOfQuota
	case report.Throttled():
		return provider.RateLimited
	case says("invalid sequence as part of ToolUse"):
		return provider.Garbled
	case report.Status == http.StatusFailedDependency:
		return provider.Broken
	case invalid && says("content filter"):
		return provider.Refused
	case invalid:
		return provider.Refine(provider.Rejected, report.Message)
	default:
		return provider.FailureOf(report.Status)
	}
}

// asBadKey lets policies treat credentials that cannot be had like ones that are refused.
func asBadKey(err error) error {
	if failed, ok := errors.AsType[*fault.Error](err); ok && failed.Reason == awsconn.ReasonCredentials {
		return fault.New(provider.BadKey.Code, provider.BadKey.Reason, "%s", failed.Message)
	}
	return err
}
