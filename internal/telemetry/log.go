package telemetry

import (
	"context"
	"log/slog"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/headrace-dev/headrace/internal/auth"
)

type runIDKey struct{}

func runID(ctx context.Context) string {
	id, _ := ctx.Value(runIDKey{}).(string)
	return id
}

// WithIDs adds to each record the workspace, run, trace and span of its context, unless the record names them itself.
func WithIDs(next slog.Handler) slog.Handler { return idHandler{Handler: next} }

type idHandler struct {
	slog.Handler
	// given is the keys that the logger already has.
	given []string
}

func (h idHandler) Handle(ctx context.Context, record slog.Record) error {
	ids := []slog.Attr{slog.String("workspace", auth.From(ctx).Workspace), slog.String("run", runID(ctx))}
	if current := trace.SpanContextFromContext(ctx); current.IsValid() {
		ids = append(ids, slog.String("trace_id", current.TraceID().String()), slog.String("span_id", current.SpanID().String()))
	}
	given := slices.Clip(h.given)
	for attr := range record.Attrs {
		given = append(given, attr.Key)
	}
	record = record.Clone()
	record.AddAttrs(slices.DeleteFunc(ids, func(id slog.Attr) bool { return id.Value.String() == "" || slices.Contains(given, id.Key) })...)
	return h.Handler.Handle(ctx, record)
}

func (h idHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	given := slices.Clip(h.given)
	for _, attr := range attrs {
		given = append(given, attr.Key)
	}
	return idHandler{h.Handler.WithAttrs(attrs), given}
}

func (h idHandler) WithGroup(name string) slog.Handler { return WithIDs(h.Handler.WithGroup(name)) }
