package telemetry

import (
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Calls returns what observes the gRPC calls on a listener, "public" or "internal". It is nil if t is.
// A call ends with the context that it was admitted in, and the status that its caller gets.
func (t *Telemetry) Calls(listener string) func(ctx context.Context, method string) (context.Context, func(context.Context, error)) {
	if t == nil {
		return nil
	}
	return func(ctx context.Context, method string) (context.Context, func(context.Context, error)) {
		began, method := time.Now(), strings.TrimPrefix(method, "/")
		if t.traces() {
			ctx = under(ctx, incoming(ctx, parentHeader), incoming(ctx, stateHeader))
		}
		ctx, s := t.start(ctx, method, trace.SpanKindServer)
		return ctx, func(admitted context.Context, err error) {
			if t.counts() {
				t.metrics.countCall(listener, method, time.Since(began), err)
			}
			if s != nil {
				endCall(s, method, auth.From(admitted).Workspace, err)
			}
		}
	}
}

func incoming(ctx context.Context, name string) string {
	return strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",")
}

func codeName(err error) string { return code.Code(status.Code(err)).String() } //nolint:gosec // Codes are small.

func (m *metrics) countCall(listener, method string, took time.Duration, err error) {
	m.calls.WithLabelValues(listener, method, codeName(err)).Inc()
	m.callSeconds.WithLabelValues(listener, method).Observe(took.Seconds())
	if refusal, ok := fault.AsTurnedAway(err); ok {
		m.refusals.WithLabelValues(listener, refusal.Reason).Inc()
	}
}

func endCall(s *span, method, workspace string, err error) {
	s.set(attribute.String("rpc.system.name", "grpc"), attribute.String("rpc.method", method), attribute.String("rpc.status_code", codeName(err)))
	if workspace != "" {
		s.set(attribute.String(workspaceKey, workspace))
	}
	switch status.Code(err) {
	case codes.OK:
	case codes.Unknown, codes.DeadlineExceeded, codes.Unimplemented, codes.Internal, codes.Unavailable, codes.DataLoss:
		s.fail(codeName(err), status.Convert(err).Message())
	default: // By the conventions, the caller's mistake is no error of a server's span.
		s.set(attribute.String("headrace.reason", outcomeOf(fault.Relay(err))))
	}
	s.end(nil)
}

// Conn makes the calls on a connection to another Headrace service continue their context's trace.
func (t *Telemetry) Conn(conn grpc.ClientConnInterface) grpc.ClientConnInterface {
	if !t.traces() {
		return conn
	}
	return tracedConn{conn}
}

type tracedConn struct{ next grpc.ClientConnInterface }

func (c tracedConn) Invoke(ctx context.Context, method string, req, reply any, opts ...grpc.CallOption) error {
	return c.next.Invoke(outgoing(ctx), method, req, reply, opts...)
}

func (c tracedConn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	return c.next.NewStream(outgoing(ctx), desc, method, opts...)
}

func outgoing(ctx context.Context) context.Context {
	parent := TraceParent(ctx)
	if parent == "" {
		return ctx
	}
	if state := trace.SpanContextFromContext(ctx).TraceState(); state.Len() > 0 {
		return metadata.AppendToOutgoingContext(ctx, parentHeader, parent, stateHeader, state.String())
	}
	return metadata.AppendToOutgoingContext(ctx, parentHeader, parent)
}
