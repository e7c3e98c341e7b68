package api

import (
	"context"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
)

// hideUnchecked keeps from a caller the messages of approvals that may quote an answer which no guardrail has passed.
func hideUnchecked(ctx context.Context, approvals ...*executorv1.Approval) {
	for _, approval := range approvals {
		if approval.GetUnchecked() && auth.From(ctx).Role == auth.Caller {
			approval.Message, approval.Note = "", ""
		}
	}
}
