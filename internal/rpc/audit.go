package rpc

import (
	"context"
	"errors"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/internal/audit"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

// peerHeader is where the gateway tells a service the address of its own caller.
const peerHeader = "headrace-peer"

// Audit records the calls of one listener that are made with a key. The zero value records nothing.
type Audit struct {
	Recorder *audit.Recorder
	// Internal says that such calls come through the gateway, whose word on their address counts.
	Internal bool
}

// denial is a guard's refusal of a caller whom it knows.
type denial struct {
	error
	caller auth.Principal
}

func (d denial) Unwrap() error { return d.error }

func peerOf(ctx context.Context) string {
	if p, ok := peer.FromContext(ctx); ok && p.Addr != nil {
		return p.Addr.String()
	}
	return ""
}

// GatewayPeer returns the address of the caller for whom the gateway makes the call that ctx serves.
func GatewayPeer(ctx context.Context) string { return header(ctx, peerHeader) }

func (a Audit) call(ctx context.Context, caller auth.Principal, method string, req any) audit.Call {
	call := audit.Call{Caller: caller, Method: method, Peer: peerOf(ctx)}
	if a.Internal {
		call.Peer = GatewayPeer(ctx)
	}
	call.Request, _ = req.(proto.Message)
	return call
}

// refused notes a guard's error, if it is a denial, and returns it. A stream has no request yet.
func (a Audit) refused(ctx context.Context, method string, req any, err error) error {
	if d, ok := errors.AsType[denial](err); ok && a.Recorder != nil {
		a.Recorder.Denied(a.call(ctx, d.caller, method, req), fault.Reason(err))
	}
	return err
}

// covers leaves out what services ask of each other, and calls that the service behind a forwarder records.
func (a Audit) covers(admitted context.Context, server any) bool {
	_, forwarded := server.(forwarding)
	return a.Recorder != nil && !forwarded && !auth.FromService(admitted)
}

func (a Audit) unary(admitted context.Context, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) grpc.UnaryHandler {
	if !a.covers(admitted, info.Server) {
		return handler
	}
	return func(ctx context.Context, req any) (any, error) {
		if !a.Recorder.Records(info.FullMethod) {
			reply, err := handler(ctx, req)
			return reply, a.handled(ctx, info.FullMethod, req, err)
		}
		end, err := a.Recorder.Begin(ctx, a.call(ctx, auth.From(ctx), info.FullMethod, req))
		if err != nil {
			return nil, err
		}
		reply, err := handler(ctx, req)
		end(reply, err)
		return reply, err
	}
}

// handled notes the error of a method that is not recorded, if it is a denial, and returns it.
func (a Audit) handled(ctx context.Context, method string, req any, err error) error {
	if audit.IsDenial(err) {
		a.Recorder.Denied(a.call(ctx, auth.From(ctx), method, req), fault.Reason(err))
	}
	return err
}

func (a Audit) stream(admitted context.Context, server any, method string, handler grpc.StreamHandler) grpc.StreamHandler {
	if !a.covers(admitted, server) {
		return handler
	}
	return func(server any, stream grpc.ServerStream) error {
		if !a.Recorder.Records(method) {
			return a.handled(admitted, method, nil, handler(server, stream))
		}
		recorded := &recordedStream{ServerStream: stream, audit: a, method: method}
		err := handler(server, recorded)
		// A stream that has not begun by now never will.
		recorded.first.Do(func() {})
		if recorded.end != nil {
			recorded.end(nil, err)
		}
		return err
	}
}

// recordedStream begins its event with the first request, which names the resource.
type recordedStream struct {
	grpc.ServerStream
	audit  Audit
	method string

	first sync.Once
	end   func(reply any, err error)
	err   error
}

func (s *recordedStream) RecvMsg(message any) error {
	if err := s.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	s.first.Do(func() {
		ctx := s.Context()
		s.end, s.err = s.audit.Recorder.Begin(ctx, s.audit.call(ctx, auth.From(ctx), s.method, message))
	})
	return s.err
}
