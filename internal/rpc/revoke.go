package rpc

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

// recheckInterval is how often the key of a call that lasts is checked again.
const recheckInterval = 3 * time.Second

// revoked is why a call's context ended, if its key stopped working.
type revoked struct{ error }

// whileAdmitted runs do in a context that ends once the guard refuses the caller, and then returns that refusal.
// A guard that cannot tell, because the registry is down, ends nothing.
func (c *Chain) whileAdmitted(admitted context.Context, method string, do func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(admitted)
	defer cancel(nil)
	// Timers, so that a call holds no goroutine between checks.
	var check func()
	check = func() {
		if ctx.Err() != nil {
			return
		}
		_, err := c.Guard(ctx, c.accessOf(method))
		if f, ok := errors.AsType[*fault.Error](err); ok && (f.Code == codes.Unauthenticated || f.Code == codes.PermissionDenied) {
			cancel(revoked{f})
		} else {
			time.AfterFunc(recheckInterval, check)
		}
	}
	defer time.AfterFunc(recheckInterval, check).Stop()
	err := do(ctx)
	if refusal := revocation(ctx); err != nil && refusal != nil {
		return refusal
	}
	return err
}

func revocation(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	cause, _ := errors.AsType[revoked](context.Cause(ctx))
	return cause.error
}

// revocableUnary ends a call that waits for a run when its key stops working.
func (c *Chain) revocableUnary(admitted context.Context, method string, req any, handler grpc.UnaryHandler) grpc.UnaryHandler {
	if !waits(req) || auth.FromService(admitted) {
		return handler
	}
	return func(ctx context.Context, req any) (reply any, err error) {
		err = c.whileAdmitted(ctx, method, func(ctx context.Context) (err error) {
			reply, err = handler(ctx, req)
			return err
		})
		return reply, err
	}
}

// revocableStream ends a stream when its key stops working.
func (c *Chain) revocableStream(admitted context.Context, method string, handler grpc.StreamHandler) grpc.StreamHandler {
	if auth.FromService(admitted) {
		return handler
	}
	return func(server any, stream grpc.ServerStream) error {
		return c.whileAdmitted(stream.Context(), method, func(ctx context.Context) error {
			return handler(server, &admittedStream{stream, ctx})
		})
	}
}

// admittedStream passes no message after a revocation, even to a handler that ignores its context.
type admittedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s *admittedStream) Context() context.Context { return s.ctx }

func (s *admittedStream) RecvMsg(message any) error {
	err := s.ServerStream.RecvMsg(message)
	if refusal := revocation(s.ctx); refusal != nil {
		return refusal
	}
	return err
}

func (s *admittedStream) SendMsg(message any) error {
	if refusal := revocation(s.ctx); refusal != nil {
		return refusal
	}
	return s.ServerStream.SendMsg(message)
}
