package api

import (
	"context"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// ListApprovals implements ApprovalService.
func (s *Server) ListApprovals(ctx context.Context, req *executorv1.ListApprovalsRequest) (*executorv1.ListApprovalsResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	pending, err := s.Store.Pending(ctx, workspace(ctx), req.GetRunId(), page.After, page.Size+1)
	list := &executorv1.ListApprovalsResponse{}
	list.Approvals, list.NextPageToken = rpc.Cut(page, pending, (*executorv1.Approval).GetId)
	return list, err
}

// GetApproval implements ApprovalService.
func (s *Server) GetApproval(ctx context.Context, req *executorv1.GetApprovalRequest) (*executorv1.Approval, error) {
	return s.Store.Approval(ctx, workspace(ctx), req.GetId())
}

// Approve implements ApprovalService.
func (s *Server) Approve(ctx context.Context, req *executorv1.DecideRequest) (*executorv1.Approval, error) {
	return s.decide(ctx, req, executorv1.Approval_APPROVED)
}

// Reject implements ApprovalService.
func (s *Server) Reject(ctx context.Context, req *executorv1.DecideRequest) (*executorv1.Approval, error) {
	return s.decide(ctx, req, executorv1.Approval_REJECTED)
}

func (s *Server) decide(ctx context.Context, req *executorv1.DecideRequest, state executorv1.Approval_State) (*executorv1.Approval, error) {
	approval, err := s.Store.Approval(ctx, workspace(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	decision := &journal.Decision{ApprovalId: approval.GetId(), State: state, Approver: auth.From(ctx).Key, Note: req.GetNote()}
	if approval.GetState() == executorv1.Approval_PENDING {
		if decision.Data, err = s.formData(approval, req.GetDataJson(), state); err != nil {
			return nil, err
		}
	}
	if err := s.Store.Decide(ctx, workspace(ctx), decision); err != nil {
		return nil, err
	}
	s.Driver.Signalled(context.WithoutCancel(ctx), approval.GetRunId())
	approval.State, approval.Approver, approval.Note = state, decision.GetApprover(), decision.GetNote()
	return approval, nil
}

// formData checks what an approver filled in. A rejection needs nothing, but what it gives must fit too.
func (s *Server) formData(approval *executorv1.Approval, json string, state executorv1.Approval_State) (_ []byte, err error) {
	var data value.Value
	if json != "" {
		if data, err = s.Limits.Values().Parse([]byte(json)); err != nil {
			return nil, fault.Invalid("INVALID_DATA", "data cannot be read as JSON: %v", err)
		}
	}
	if approval.GetFormJson() != "" && (data != nil || state == executorv1.Approval_APPROVED) {
		form, err := schema.Compile(approval.GetFormJson())
		if err != nil {
			return nil, err
		}
		data = form.Fill(data)
		if err := form.Validate(data); err != nil {
			return nil, fault.Invalid("INVALID_DATA", "data does not fit the form of %q: %v", approval.GetNode(), err)
		}
	}
	return value.JSON(data), nil
}
