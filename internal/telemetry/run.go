package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

const (
	workspaceKey = "headrace.workspace"
	runKey       = "headrace.run.id"
	operationKey = "gen_ai.operation.name"
)

// Run describes a run that an executor begins to drive.
type Run struct {
	ID, Workspace, Flow string
	Revision            int32
	// TraceParent is what TraceParent gave when the run was accepted.
	TraceParent string
	// QueuedAt is set if the run comes from the queue, and no executor has had it before.
	QueuedAt time.Time
}

// Stint is one executor's time with a run: until it ends, is parked or is lost. The zero value does nothing.
type Stint struct{ span *span }

// Drive begins a stint, in the trace of the call that started the run. Logs that are written in the context name the run.
func (t *Telemetry) Drive(ctx context.Context, run Run) (context.Context, Stint) {
	ctx = context.WithValue(ctx, runIDKey{}, run.ID)
	queued := !run.QueuedAt.IsZero()
	if queued && t.counts() {
		t.metrics.queueSeconds.WithLabelValues().Observe(max(time.Since(run.QueuedAt), 0).Seconds())
	}
	if !t.traces() {
		return ctx, Stint{}
	}
	ctx = under(ctx, run.TraceParent, "")
	ids := trace.WithAttributes(attribute.String(runKey, run.ID), attribute.String(workspaceKey, run.Workspace))
	if queued {
		var wait *span
		ctx, wait = t.start(ctx, "queued", trace.SpanKindConsumer, ids, trace.WithTimestamp(run.QueuedAt))
		wait.end(nil)
	}
	ctx, s := t.start(ctx, "invoke_workflow "+run.Flow, trace.SpanKindInternal, ids)
	s.set(attribute.String(operationKey, "invoke_workflow"), named("gen_ai.workflow.name", run.Flow), attribute.Int("headrace.flow.revision", int(run.Revision)))
	return ctx, Stint{s}
}

// Released ends a stint whose run is stored in a state. cause may be nil.
func (s Stint) Released(state executorv1.Run_State, cause *executorv1.Failure) {
	if s.span == nil {
		return
	}
	if s.span.set(attribute.String("headrace.run.state", state.String())); state == executorv1.Run_FAILED {
		s.span.fail(cause.GetReason(), cause.GetMessage())
	}
	s.span.end(nil)
}

// Halted ends a stint that left its run for a takeover.
func (s Stint) Halted(cause error) { s.span.end(cause) }

// TookOver notes that the run of ctx had been cut short.
func (t *Telemetry) TookOver(ctx context.Context) {
	spanOf(ctx).set(attribute.Bool("headrace.run.takeover", true))
	if t.counts() {
		t.metrics.takeovers.WithLabelValues().Inc()
	}
}

// Committed counts one transaction of the journal.
func (t *Telemetry) Committed(runs int, took time.Duration) {
	if t.counts() {
		t.metrics.commitRuns.WithLabelValues().Observe(float64(runs))
		t.metrics.commitSeconds.WithLabelValues().Observe(took.Seconds())
	}
}

// RunStarted counts a run whose row is stored.
func (t *Telemetry) RunStarted() {
	if t.counts() {
		t.metrics.runsStarted.WithLabelValues().Inc()
	}
}

// RunEnded counts a run whose end is stored.
func (t *Telemetry) RunEnded(state executorv1.Run_State, took time.Duration) {
	if t.counts() {
		t.metrics.runsEnded.WithLabelValues(state.String()).Inc()
		t.metrics.runSeconds.WithLabelValues(state.String()).Observe(max(took, 0).Seconds())
	}
}

// zeroRuns makes an executor's counters exist before their first event, which a rate would otherwise miss.
func (m *metrics) zeroRuns() {
	m.runsStarted.WithLabelValues()
	m.takeovers.WithLabelValues()
	for state := executorv1.Run_SUCCEEDED; state <= executorv1.Run_CANCELLED; state++ {
		m.runsEnded.WithLabelValues(state.String())
	}
}
