package headrace

import (
	"context"
	"errors"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// Decision is what goes with an approval or a rejection.
type Decision struct {
	Note string
	// Data is the filled form, encoded as by encoding/json.
	Data any
}

// Approve approves. If an answer was lost and the same decision with the same note then stands,
// that counts as success. Any other earlier decision gives the reason ALREADY_DECIDED.
func (c *Client) Approve(ctx context.Context, id string, d Decision) (*executorv1.Approval, error) {
	return c.decide(ctx, id, d, executorv1.Approval_APPROVED)
}

// Reject is the opposite of [Client.Approve].
func (c *Client) Reject(ctx context.Context, id string, d Decision) (*executorv1.Approval, error) {
	return c.decide(ctx, id, d, executorv1.Approval_REJECTED)
}

func (c *Client) decide(ctx context.Context, id string, d Decision, state executorv1.Approval_State) (*executorv1.Approval, error) {
	data, err := encode(d.Data)
	if err != nil {
		return nil, err
	}
	send, lost := c.Approvals.Approve, false
	if state == executorv1.Approval_REJECTED {
		send = c.Approvals.Reject
	}
	return repeat(ctx, c, func() (*executorv1.Approval, error) {
		approval, err := send(ctx, &executorv1.DecideRequest{Id: id, Note: d.Note, DataJson: data})
		if failure, ok := errors.AsType[*Error](typed(err)); ok && failure.broken() {
			lost = true
		}
		if !lost || Reason(err) != "ALREADY_DECIDED" {
			return approval, err
		}
		standing, unread := c.Approvals.GetApproval(ctx, &executorv1.GetApprovalRequest{Id: id})
		if unread != nil || standing.GetState() == state && standing.GetNote() == d.Note {
			return standing, unread
		}
		return nil, err
	})
}
