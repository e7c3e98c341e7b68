package rpc

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/headrace-dev/headrace/internal/fault"
)

// Forward returns a service that passes each call, with its API key, on to conn.
// It lets one address serve the services that run in other processes.
func Forward(desc *grpc.ServiceDesc, conn grpc.ClientConnInterface) (Service, error) {
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(desc.ServiceName))
	if err != nil {
		return Service{}, err
	}
	forwarded := &grpc.ServiceDesc{ServiceName: desc.ServiceName, HandlerType: (*any)(nil), Metadata: desc.Metadata}
	methods := found.(protoreflect.ServiceDescriptor).Methods()
	for i := range methods.Len() {
		method := methods.Get(i)
		name := string(method.Name())
		f := forwarder{conn: conn, method: "/" + desc.ServiceName + "/" + name}
		if f.request, err = protoregistry.GlobalTypes.FindMessageByName(method.Input().FullName()); err != nil {
			return Service{}, err
		}
		if f.reply, err = protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName()); err != nil {
			return Service{}, err
		}
		f.stream = grpc.StreamDesc{StreamName: name, ClientStreams: method.IsStreamingClient(), ServerStreams: method.IsStreamingServer()}
		if f.stream.ClientStreams || f.stream.ServerStreams {
			served := f.stream
			served.Handler = f.forwardStream
			forwarded.Streams = append(forwarded.Streams, served)
		} else {
			forwarded.Methods = append(forwarded.Methods, grpc.MethodDesc{MethodName: name, Handler: f.forwardUnary})
		}
	}
	return Service{Desc: forwarded, Impl: forwarding{}}, nil
}

// forwarding stands for the implementation of a service that runs elsewhere.
type forwarding struct{}

type forwarder struct {
	conn           grpc.ClientConnInterface
	method         string
	stream         grpc.StreamDesc
	request, reply protoreflect.MessageType
}

func withCallersKey(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, authorizationHeader, header(ctx, authorizationHeader))
}

func (f forwarder) forwardUnary(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) { //nolint:revive // gRPC fixes the order.
	req := f.request.New().Interface()
	if err := decode(req); err != nil {
		return nil, err
	}
	return intercept(ctx, req, &grpc.UnaryServerInfo{Server: forwarding{}, FullMethod: f.method}, func(ctx context.Context, req any) (any, error) {
		reply := f.reply.New().Interface()
		return reply, fault.Relay(f.conn.Invoke(withCallersKey(ctx), f.method, req, reply))
	})
}

// forwardStream relays requests and replies side by side, since a method may answer while its caller still sends.
func (f forwarder) forwardStream(_ any, caller grpc.ServerStream) error {
	ctx, cancel := context.WithCancelCause(withCallersKey(caller.Context()))
	defer cancel(nil)
	callee, err := f.conn.NewStream(ctx, &f.stream, f.method)
	if err != nil {
		return err
	}
	// The end of the call unblocks this goroutine.
	go func() {
		err := relay(f.request, caller.RecvMsg, callee.SendMsg, f.stream.ClientStreams)
		if err == nil {
			err = callee.CloseSend()
		}
		if err != nil {
			cancel(err)
		}
	}()
	err = relay(f.reply, callee.RecvMsg, caller.SendMsg, f.stream.ServerStreams)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fault.Relay(err)
}

// relay copies one message, or many until either side has finished.
func relay(kind protoreflect.MessageType, receive, send func(any) error, many bool) error {
	for {
		message := kind.New().Interface()
		err := receive(message)
		if err == nil {
			err = send(message)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || !many {
			return err
		}
	}
}
