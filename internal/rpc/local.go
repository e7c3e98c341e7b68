package rpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// Local is a gRPC connection to services in this process. A call passes through
// the same chain as a remote one, and shares neither messages nor context
// values with its handler; only the encoding and the socket are left out.
type Local struct {
	chain   *Chain
	unary   map[string]localUnary
	streams map[string]localStream
}

type localUnary struct {
	impl any
	desc grpc.MethodDesc
}

type localStream struct {
	impl any
	desc grpc.StreamDesc
}

// NewLocal returns a connection with no services yet.
func NewLocal(chain *Chain) *Local {
	return &Local{chain: chain, unary: map[string]localUnary{}, streams: map[string]localStream{}}
}

// Register adds services. It must not run beside calls.
func (l *Local) Register(services ...Service) {
	for _, service := range services {
		prefix := "/" + service.Desc.ServiceName + "/"
		for _, method := range service.Desc.Methods {
			l.unary[prefix+method.MethodName] = localUnary{service.Impl, method}
		}
		for _, stream := range service.Desc.Streams {
			l.streams[prefix+stream.StreamName] = localStream{service.Impl, stream}
		}
	}
}

// Invoke implements grpc.ClientConnInterface.
func (l *Local) Invoke(ctx context.Context, method string, req, reply any, _ ...grpc.CallOption) error {
	target, ok := l.unary[method]
	if !ok {
		return unknownMethod(method)
	}
	if err := ctx.Err(); err != nil {
		return status.FromContextError(err).Err()
	}
	decode := func(into any) error {
		proto.Merge(into.(proto.Message), req.(proto.Message))
		return nil
	}
	answer, err := target.desc.Handler(target.impl, handlerContext(ctx), decode, l.chain.Unary)
	if err != nil {
		return err
	}
	proto.Merge(reply.(proto.Message), answer.(proto.Message))
	return nil
}

// NewStream implements grpc.ClientConnInterface.
func (l *Local) NewStream(ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	target, ok := l.streams[method]
	if !ok {
		return nil, unknownMethod(method)
	}
	if err := ctx.Err(); err != nil {
		return nil, status.FromContextError(err).Err()
	}
	served, cancel := context.WithCancel(handlerContext(ctx))
	p := newPipe()
	info := &grpc.StreamServerInfo{FullMethod: method, IsClientStream: target.desc.ClientStreams, IsServerStream: target.desc.ServerStreams}
	go func() {
		defer cancel()
		p.finish(l.chain.Stream(target.impl, &serverEnd{p, served}, info, target.desc.Handler))
	}()
	end := &clientEnd{pipe: p, ctx: ctx}
	if target.desc.ClientStreams {
		end.refused = p.finished
	}
	return end, nil
}

func unknownMethod(method string) error {
	return status.Errorf(codes.Unimplemented, "unknown method %s", method)
}

func handlerContext(ctx context.Context) context.Context {
	md, _ := metadata.FromOutgoingContext(ctx)
	return metadata.NewIncomingContext(withoutValues{ctx}, md)
}

// withoutValues keeps a context's deadline and cancellation, as the wire would.
type withoutValues struct{ context.Context }

// Value answers only package context's own look-up of the nearest parent that can be cancelled.
// Without it, each context derived from this one would need a goroutine to follow it.
func (c withoutValues) Value(key any) any {
	if parent, ok := c.Context.Value(key).(context.Context); ok {
		return parent
	}
	return nil
}
