// Package server implements GuardrailService.
package server

import (
	"context"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/guardrail/internal/judge"
	"github.com/headrace-dev/headrace/services/guardrail/internal/policy"
	"github.com/headrace-dev/headrace/services/guardrail/internal/subject"
)

// Server holds no state but caches.
type Server struct {
	guardrailv1.UnimplementedGuardrailServiceServer

	Policies    *Policies
	Models      modelv1.ModelServiceClient
	Retrieval   retrievalv1.RetrievalServiceClient
	Connections *connection.Client
	// AWS returns the operator's own client, which Trusted carries. Guarded carries all else.
	AWS              func() (*awsconn.Client, error)
	Guarded, Trusted http.RoundTripper
	Limits           limits.Limits
}

// Check implements GuardrailService.
func (s *Server) Check(ctx context.Context, req *guardrailv1.CheckRequest) (*guardrailv1.CheckResponse, error) {
	side := strings.ToLower(req.GetApplyTo())
	if side != "" && side != "input" && side != "output" {
		return nil, invalid("apply_to must be input or output, not %s", fault.Quote(req.GetApplyTo()))
	}
	checked, err := s.checked(req)
	if err != nil {
		return nil, err
	}
	job, err := s.job(ctx, req.GetModel(), req.GetPinned())
	if err != nil {
		return nil, err
	}
	if job.Policies, err = s.Policies.resolve(ctx, req.GetName(), req.GetPinned()); err != nil {
		return nil, err
	}
	job.Subject, job.Output = subject.New(checked, req.GetContext(), req.GetQuery()), side == "output"
	if err := s.attach(ctx, job.Subject, req.GetAttachments()); err != nil {
		return nil, err
	}
	verdict, err := job.Check(ctx)
	switch {
	case err != nil:
		return nil, err
	case req.GetValueJson() == "" && verdict.GetBlocked():
		verdict.Text = new("")
	case req.GetValueJson() == "":
		verdict.Text = new(value.Text(job.Subject.Masked()))
	case !verdict.GetBlocked():
		verdict.ValueJson = string(value.JSON(job.Subject.Masked()))
	}
	return verdict, nil
}

func (s *Server) checked(req *guardrailv1.CheckRequest) (value.Value, error) {
	if req.GetValueJson() == "" {
		return req.GetText(), nil
	}
	if req.GetText() != "" {
		return nil, invalid("give text or value, not both")
	}
	parsed, err := s.Limits.Values().Parse([]byte(req.GetValueJson()))
	if err != nil {
		return nil, invalid("value: %v", err)
	}
	return parsed, nil
}

// Score implements GuardrailService.
func (s *Server) Score(ctx context.Context, req *guardrailv1.ScoreRequest) (*guardrailv1.ScoreResponse, error) {
	if strings.TrimSpace(req.GetText()) == "" {
		return nil, invalid("text is empty, so there is nothing to score")
	}
	if strings.TrimSpace(req.GetContext()) == "" {
		return nil, fault.Invalid("CONTEXT_REQUIRED", "context is empty, so there is nothing to compare the text with")
	}
	job, err := s.job(ctx, req.GetModel(), req.GetPinned())
	if err != nil {
		return nil, err
	}
	if req.GetName() == "" && len(req.GetPinned().GetPolicies()) == 0 {
		job.Policies = make([]policy.Named, 1)
		job.Policies[0].Policy, err = policy.Compile(&flowv1.GuardrailPolicy{Rules: []*flowv1.GuardrailRule{
			{Check: &flowv1.GuardrailRule_Grounding{Grounding: &flowv1.GroundingCheck{}}},
		}})
	} else {
		job.Policies, err = s.Policies.resolve(ctx, req.GetName(), req.GetPinned())
	}
	if err != nil {
		return nil, err
	}
	job.Subject, job.Output = subject.New(req.GetText(), req.GetContext(), req.GetQuery()), true
	return job.Score(ctx, req.Threshold)
}

func (s *Server) job(ctx context.Context, model string, pinned *guardrailv1.Pinned) (policy.Job, error) {
	if pinned != nil && !auth.FromService(ctx) {
		return policy.Job{}, fault.New(codes.PermissionDenied, "SERVICE_DENIED", "pinned: only another service may set it")
	}
	return policy.Job{Panel: &judge.Panel{Models: s.Models, Default: model, Pinned: pinned}, Outside: outside{s, pinned.GetConnectionRefs()}}, nil
}

func invalid(format string, args ...any) error {
	return fault.Invalid("INVALID_ARGUMENT", format, args...)
}
