package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
)

// Server wraps the implementation of a gRPC service whose requests and replies say all that is worth observing. Others it returns as they are.
func (t *Telemetry) Server(impl any) any {
	if t == nil {
		return impl
	}
	switch impl := impl.(type) {
	case retrievalv1.RetrievalServiceServer:
		return retrieval{impl, t}
	case guardrailv1.GuardrailServiceServer:
		return guardrail{impl, t}
	case sandboxv1.SandboxServiceServer:
		return sandbox{impl, t}
	default:
		return impl
	}
}

type retrieval struct {
	retrievalv1.RetrievalServiceServer
	t *Telemetry
}

func (r retrieval) Search(ctx context.Context, req *retrievalv1.SearchRequest) (*retrievalv1.SearchResponse, error) {
	began := time.Now()
	ctx, s := r.t.start(ctx, "retrieval "+req.GetName(), trace.SpanKindClient)
	reply, err := r.RetrievalServiceServer.Search(ctx, req)
	if r.t.counts() {
		r.t.metrics.searches.WithLabelValues(outcomeOf(err)).Inc()
		r.t.metrics.searchSeconds.WithLabelValues().Observe(time.Since(began).Seconds())
	}
	s.set(attribute.String(operationKey, "retrieval"), named("gen_ai.data_source.id", req.GetName()), attribute.Int("headrace.retrieval.results", len(reply.GetResults())))
	if req.TopK != nil {
		s.set(attribute.Float64("gen_ai.request.top_k", float64(req.GetTopK())))
	}
	if s.showsContent() {
		s.set(text("gen_ai.retrieval.query.text", req.GetQuery()))
	}
	s.end(err)
	return reply, err
}

type guardrail struct {
	guardrailv1.GuardrailServiceServer
	t *Telemetry
}

func (g guardrail) Check(ctx context.Context, req *guardrailv1.CheckRequest) (*guardrailv1.CheckResponse, error) {
	verdict, err := g.GuardrailServiceServer.Check(ctx, req)
	outcome := outcomeOf(err)
	switch {
	case err != nil:
	case verdict.GetBlocked():
		outcome = "blocked"
	case verdict.GetMasked():
		outcome = "masked"
	default:
		outcome = "passed"
	}
	spanOf(ctx).set(attribute.String("headrace.guardrail.outcome", outcome), attribute.Int("headrace.guardrail.findings", len(verdict.GetFindings())))
	if m := g.t.metrics; m != nil {
		m.checks.WithLabelValues(outcome).Inc()
		for _, f := range verdict.GetFindings() {
			m.findings.WithLabelValues(f.GetCheck(), m.findingTypes.label(f.GetType(), true), f.GetAction()).Inc()
		}
	}
	return verdict, err
}

type sandbox struct {
	sandboxv1.SandboxServiceServer
	t *Telemetry
}

func (s sandbox) Execute(ctx context.Context, req *sandboxv1.ExecuteRequest) (*sandboxv1.ExecuteResponse, error) {
	began := time.Now()
	reply, err := s.SandboxServiceServer.Execute(ctx, req)
	outcome := outcomeOf(err)
	if err == nil && reply.GetStatus() != "success" {
		outcome = "CODE_ERROR"
	}
	spanOf(ctx).set(attribute.String("headrace.sandbox.outcome", outcome))
	if s.t.counts() {
		s.t.metrics.executions.WithLabelValues(outcome).Inc()
		s.t.metrics.executionSeconds.WithLabelValues().Observe(time.Since(began).Seconds())
	}
	return reply, err
}
