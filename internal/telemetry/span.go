package telemetry

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	parentHeader = "traceparent"
	stateHeader  = "tracestate"

	outcomeOK = "ok"
	// longestName bounds what users name, and longestText each piece of content.
	longestName = 200
	longestText = 16 << 10
)

// span is a span that is being recorded. A nil one does nothing.
type span struct {
	otel    trace.Span
	content bool
	parent  *span
	// hasChild says that a span elsewhere may name this one as its parent.
	hasChild atomic.Bool
}

type spanKey struct{}

// start returns a nil span without traces, and for a trace that is not sampled.
func (t *Telemetry) start(ctx context.Context, name string, kind trace.SpanKind, options ...trace.SpanStartOption) (context.Context, *span) {
	if !t.traces() {
		return ctx, nil
	}
	ctx, started := t.tracer.Start(ctx, clip(name, longestName), append(options, trace.WithSpanKind(kind))...) //nolint:spancheck // The caller ends it.
	if !started.IsRecording() {
		return ctx, nil
	}
	s := &span{otel: started, content: t.content, parent: spanOf(ctx)}
	return context.WithValue(ctx, spanKey{}, s), s
}

func spanOf(ctx context.Context) *span {
	s, _ := ctx.Value(spanKey{}).(*span)
	return s
}

// adopt notes that s, and so each span above it, has a child.
func (s *span) adopt() {
	for s != nil && !s.hasChild.Swap(true) {
		s = s.parent
	}
}

func (s *span) set(attributes ...attribute.KeyValue) {
	if s != nil {
		s.otel.SetAttributes(attributes...)
	}
}

// showsContent reports whether users' text may go in the span.
func (s *span) showsContent() bool { return s != nil && s.content }

// fail marks the span with a constant reason. The message may quote users' text.
func (s *span) fail(reason, message string) {
	if s == nil {
		return
	}
	description := reason
	if s.content && message != "" {
		description += ": " + clip(message, longestText)
	}
	s.otel.SetAttributes(attribute.String("error.type", reason))
	s.otel.SetStatus(codes.Error, description)
}

// end takes a message only from a fault, which has been cleared of secrets.
func (s *span) end(err error) {
	if s == nil {
		return
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		s.fail(known.Reason, known.Message)
	} else if err != nil {
		s.fail(outcomeOf(err), "")
	}
	s.parent.adopt()
	s.otel.End()
}

// outcomeOf is "ok", or a constant reason.
func outcomeOf(err error) string {
	switch reason := fault.Reason(err); {
	case err == nil:
		return outcomeOK
	case reason != "":
		return reason
	case errors.Is(err, context.Canceled):
		return "CANCELLED"
	case errors.Is(err, context.DeadlineExceeded):
		return "DEADLINE_EXCEEDED"
	case fault.Unavailable(err):
		return fault.ReasonUnavailable
	default:
		return "INTERNAL"
	}
}

// clip also repairs text, since one string that is not UTF-8 would cost a whole batch of spans.
func clip(text string, limit int) string {
	return strings.ToValidUTF8(fault.Clip(text, limit), "\uFFFD")
}

func named(key, name string) attribute.KeyValue {
	return attribute.String(key, clip(name, longestName))
}

// TraceParent returns the W3C traceparent of the span in ctx, or "" without one.
func TraceParent(ctx context.Context) string {
	current := trace.SpanContextFromContext(ctx)
	if !current.IsValid() {
		return ""
	}
	spanOf(ctx).adopt()
	return "00-" + current.TraceID().String() + "-" + current.SpanID().String() + "-" + current.TraceFlags().String()
}

// TraceID returns the trace id in what TraceParent returned.
func TraceID(traceParent string) string {
	_, rest, _ := strings.Cut(traceParent, "-")
	id, _, _ := strings.Cut(rest, "-")
	return id
}

// Untraced returns a context for polling, whose calls begin no trace in any process: their parent is one that was not sampled.
func Untraced(ctx context.Context) context.Context {
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{1}}))
}

// under makes a span of another process the parent. One that is malformed is ignored, and baggage is never read.
func under(ctx context.Context, traceParent, traceState string) context.Context {
	if traceParent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{parentHeader: traceParent, stateHeader: traceState})
}
