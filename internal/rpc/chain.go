// Package rpc is what every gRPC call passes through, in one process or between
// several: identity, validation, limits and the turning of errors into statuses.
package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Service is one gRPC service and what implements it.
type Service struct {
	Desc *grpc.ServiceDesc
	Impl any
}

// Chain is the interceptors of one listener.
type Chain struct {
	Guard Guard
	Log   *slog.Logger
	// MaxRequestBytes bounds one message; zero stands for LargestMessage.
	MaxRequestBytes int
	// Values keeps google.protobuf.Value fields and their _json twins in step. Services use only the twins.
	Values bool
	// Observe, if set, sees each call begin. What it returns gets the context that the call was admitted in, and its status.
	Observe func(ctx context.Context, method string) (context.Context, func(context.Context, error))
	Audit   Audit
	// Admission may be nil.
	Admission *Admission

	access sync.Map // by full method name
}

// open reports whether a method is gRPC's own health or reflection, which hold no workspace's data.
func open(method string) bool {
	return strings.HasPrefix(method, "/grpc.")
}

// Unary is the chain for calls without streams, whose request is at hand.
func (c *Chain) Unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	return c.unary(ctx, req, info, handler, false)
}

// unary fills in a request that is unread only once its caller is known and has a place.
func (c *Chain) unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler, unread bool) (reply any, err error) {
	if open(info.FullMethod) {
		if unread {
			if err := newArrival(ctx, nil, smallMessage, true).receive(req); err != nil {
				return nil, err
			}
		}
		return handler(ctx, req)
	}
	ctx, observed := c.begin(ctx, info.FullMethod)
	defer c.finish(&ctx, observed, &err)
	admitted, err := c.Guard(ctx, c.accessOf(info.FullMethod))
	if err != nil {
		if unread && !c.readDenied(ctx, info.Server, req, err) {
			req = nil
		}
		return nil, c.Audit.refused(ctx, info.FullMethod, req, err)
	}
	ctx = admitted
	p, err := c.Admission.enter(admitted, info.Server, false)
	if err != nil {
		return nil, err
	}
	defer p.close()
	if unread {
		err = c.arrival(admitted, p, true).receive(req)
	}
	if err == nil {
		err = c.receive(req)
	}
	if err == nil && !unread {
		err = p.hold(admitted, req)
	}
	if err == nil {
		err = p.begin(admitted, info.Server, req)
	}
	if err != nil {
		return nil, err
	}
	handler = c.Audit.unary(admitted, info, c.revocableUnary(admitted, info.FullMethod, req, handler))
	if reply, err = handler(admitted, req); err != nil {
		return nil, err
	}
	p.succeeded(admitted)
	c.send(admitted, reply)
	return reply, nil
}

// readDenied reads a small request of a known caller who was refused, so that the audit log can say what they were after.
func (c *Chain) readDenied(ctx context.Context, service, req any, refusal error) bool {
	d, known := errors.AsType[denial](refusal)
	if !known || c.Audit.Recorder == nil {
		return false
	}
	p, err := c.Admission.enter(auth.With(ctx, d.caller), service, false)
	defer p.close()
	return err == nil && newArrival(ctx, p, smallMessage, true).receive(req) == nil
}

func (c *Chain) arrival(admitted context.Context, p *pass, single bool) *arrival {
	a := newArrival(admitted, p, cmp.Or(c.MaxRequestBytes, LargestMessage), single)
	a.patient = auth.FromService(admitted) // No run is to fail because a process stood still.
	return a
}

// Stream is the chain for streaming calls from within the process.
func (c *Chain) Stream(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return c.stream(srv, stream, info, handler, false)
}

func (c *Chain) stream(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler, network bool) (err error) {
	if open(info.FullMethod) {
		if network {
			stream = arrivingStream{stream, newArrival(stream.Context(), nil, smallMessage, !info.IsClientStream)}
		}
		return handler(srv, stream)
	}
	ctx, observed := c.begin(stream.Context(), info.FullMethod)
	defer c.finish(&ctx, observed, &err)
	admitted, err := c.Guard(ctx, c.accessOf(info.FullMethod))
	if err != nil {
		return c.Audit.refused(stream.Context(), info.FullMethod, nil, err)
	}
	ctx = admitted
	p, err := c.Admission.enter(admitted, srv, true)
	if err != nil {
		return err
	}
	defer p.close()
	if err := p.begin(admitted, srv, nil); err != nil {
		return err
	}
	if network {
		stream = arrivingStream{stream, c.arrival(admitted, p, !info.IsClientStream)}
	}
	stream = &checkedStream{ServerStream: stream, ctx: admitted, chain: c}
	if !network && p != nil {
		stream = heldStream{stream, p}
	}
	handler = c.Audit.stream(admitted, srv, info.FullMethod, c.revocableStream(admitted, info.FullMethod, handler))
	if err = handler(srv, stream); err == nil {
		p.succeeded(admitted)
	}
	return err
}

func (c *Chain) begin(ctx context.Context, method string) (context.Context, func(context.Context, error)) {
	if c.Observe == nil {
		return ctx, func(context.Context, error) {}
	}
	return c.Observe(ctx, method)
}

// finish reads the context as the call left it, so that a failure is logged with its workspace.
func (c *Chain) finish(ctx *context.Context, observed func(context.Context, error), err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
	if *err != nil {
		*err = fault.Public(*ctx, c.Log, *err).GRPCStatus().Err()
	}
	observed(*ctx, *err)
}

func (c *Chain) receive(message any) error {
	req := message.(proto.Message)
	if c.MaxRequestBytes > 0 && proto.Size(req) > c.MaxRequestBytes {
		return TooLarge(c.MaxRequestBytes)
	}
	if c.Values {
		if err := valuesToJSON(req.ProtoReflect()); err != nil {
			return err
		}
	}
	return validate(req)
}

func (c *Chain) send(ctx context.Context, message any) {
	if c.Values && mayHoldValue(message.(proto.Message).ProtoReflect().Descriptor()) && header(ctx, valuesHeader) != twinsOnly {
		valuesFromJSON(message.(proto.Message).ProtoReflect())
	}
}

func (c *Chain) accessOf(method string) *apiv1.Access {
	if known, ok := c.access.Load(method); ok {
		return known.(*apiv1.Access)
	}
	var access *apiv1.Access
	name := protoreflect.FullName(strings.ReplaceAll(method[1:], "/", "."))
	if desc, err := protoregistry.GlobalFiles.FindDescriptorByName(name); err == nil {
		access = proto.GetExtension(desc.Options(), apiv1.E_Access).(*apiv1.Access)
	}
	c.access.Store(method, access)
	return access
}

type checkedStream struct {
	grpc.ServerStream
	ctx   context.Context
	chain *Chain
}

func (s *checkedStream) Context() context.Context { return s.ctx }

func (s *checkedStream) RecvMsg(message any) error {
	if err := s.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	return s.chain.receive(message)
}

func (s *checkedStream) SendMsg(message any) error {
	s.chain.send(s.ctx, message)
	return s.ServerStream.SendMsg(message)
}
