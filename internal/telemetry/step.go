package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

const stepStateKey = "headrace.step.state"

// Step is a node at work, until it ends or has to wait.
type Step struct {
	telemetry *Telemetry
	span      *span
	kind      string
	resumed   bool
}

// Step begins a step. resumed says that it began earlier, and goes on after a wait or a takeover.
func (t *Telemetry) Step(ctx context.Context, id, node, kind string, resumed bool) (context.Context, Step) {
	step := Step{telemetry: t, kind: kind, resumed: resumed}
	if !t.traces() {
		return ctx, step
	}
	switch kind {
	case "agent", "sql_agent", "csv_agent", "supervisor", "task_orchestrator", "collaboration_orchestrator":
		ctx, step.span = t.start(ctx, "invoke_agent "+node, trace.SpanKindInternal)
		step.span.set(attribute.String(operationKey, "invoke_agent"), named("gen_ai.agent.name", node))
	default:
		ctx, step.span = t.start(ctx, "step "+node, trace.SpanKindInternal)
	}
	step.span.set(attribute.String(runKey, runID(ctx)), named("headrace.step.id", id), attribute.String("headrace.step.kind", kind))
	if resumed {
		step.span.set(attribute.Bool("headrace.step.resumed", true))
	}
	return ctx, step
}

// Ended ends a step whose end is recorded. took includes its earlier parts, and cause may be nil.
func (s Step) Ended(state executorv1.Step_State, cause *executorv1.Failure, took time.Duration) {
	if s.telemetry.counts() {
		s.telemetry.metrics.steps.WithLabelValues(s.kind, state.String()).Inc()
		s.telemetry.metrics.stepSeconds.WithLabelValues(s.kind).Observe(max(took, 0).Seconds())
	}
	if s.span == nil {
		return
	}
	if s.span.set(attribute.String(stepStateKey, state.String())); cause != nil && state != executorv1.Step_STOPPED {
		s.span.fail(cause.GetReason(), cause.GetMessage())
	}
	s.span.end(nil)
}

// Suspended ends the part of a step before a wait. Resuming a run revisits every step that
// waits, so a part in which nothing new happened is dropped: a span that never ends is never sent.
func (s Step) Suspended() {
	if s.span != nil && (!s.resumed || s.span.hasChild.Load()) {
		s.span.set(attribute.String(stepStateKey, "WAITING"))
		s.span.end(nil)
	}
}

// Interrupted ends a step that was cut off from outside.
func (s Step) Interrupted() {
	s.span.set(attribute.String(stepStateKey, "CANCELLED"))
	s.span.end(nil)
}

// ToolCall is an agent's call of a tool.
type ToolCall struct{ span *span }

// Tool begins a call of a tool.
func (t *Telemetry) Tool(ctx context.Context, name string, arguments *value.Object) (context.Context, ToolCall) {
	if !t.traces() {
		return ctx, ToolCall{}
	}
	ctx, s := t.start(ctx, "execute_tool "+name, trace.SpanKindInternal)
	s.set(attribute.String(operationKey, "execute_tool"), named("gen_ai.tool.name", name), attribute.String("gen_ai.tool.type", "function"))
	if s.showsContent() {
		s.set(text("gen_ai.tool.call.arguments", string(value.JSON(arguments))))
	}
	return ctx, ToolCall{s}
}

// Ended ends a call with the result that the model gets, or with an error.
func (c ToolCall) Ended(result string, failed bool, err error) {
	if failed {
		c.span.fail("TOOL_ERROR", "")
	}
	if err == nil && c.span.showsContent() {
		c.span.set(text("gen_ai.tool.call.result", result))
	}
	c.span.end(err)
}

// Suspended ends the part of a call before a wait, and drops it if nothing happened in it.
func (c ToolCall) Suspended() { Step{span: c.span, resumed: true}.Suspended() }
