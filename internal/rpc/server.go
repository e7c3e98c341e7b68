package rpc

import (
	"context"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
)

const (
	// LargestMessage bounds what services send each other and what clients accept.
	LargestMessage = 1 << 30

	// Fixed windows spare each call the pings with which gRPC would size them.
	streamWindow     = 1 << 20
	connectionWindow = 16 << 20

	// requestWindow is what a caller can send on a call before the server has asked for it.
	requestWindow = 256 << 10
	// spareStreams is a connection's room for the calls that admission does not count, such as health checks.
	spareStreams = 100
	// A client pings a silent server after this long, which is gRPC's least, and gives it as long again to answer.
	pingInterval = 10 * time.Second
	// After connectionAge a client is asked to connect anew, and its calls in flight go on. That spreads
	// clients behind a TCP load balancer over new replicas, and has certificates verified again.
	// It is also when a service looks its peer's name up again, and so finds replicas that were added.
	connectionAge = time.Minute
	// Workers keep their grown stacks between calls. When all are busy, a call gets a goroutine of its own.
	streamWorkers = 64
)

// NewServer returns a gRPC server whose calls pass through chain. A unary method
// that is registered later, and not among services, has its request read before that.
func NewServer(chain *Chain, services []Service, options ...grpc.ServerOption) *grpc.Server {
	if a := chain.Admission; a != nil {
		// Beyond this a client holds its calls back without a word. With any less, a connection's
		// watchers could keep out the call that would end them, and nobody would be told of the overload.
		streams := min(a.Calls.Capacity()+a.Watchers.Capacity()+spareStreams, math.MaxInt32)
		options = append(options, grpc.MaxConcurrentStreams(uint32(streams))) //nolint:gosec // It fits.
	}
	server := grpc.NewServer(append(options,
		grpc.UnaryInterceptor(chain.Unary),
		grpc.StreamInterceptor(func(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
			return chain.stream(srv, stream, info, handler, true)
		}),
		grpc.MaxRecvMsgSize(smallMessage), // The chain reads the requests of services itself.
		grpc.StaticStreamWindowSize(requestWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2, PermitWithoutStream: true}),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: connectionAge, Time: time.Minute, Timeout: time.Minute}),
	)...)
	for _, service := range services {
		server.RegisterService(chain.readingLate(*service.Desc), service.Impl)
	}
	return server
}

// readingLate has a service's unary methods hand the chain an empty request, which it fills in when it has admitted the call.
func (c *Chain) readingLate(desc grpc.ServiceDesc) *grpc.ServiceDesc {
	skip := func(any) error { return nil }
	intercept := func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		return c.unary(ctx, req, info, handler, true)
	}
	desc.Methods = slices.Clone(desc.Methods)
	for i, method := range desc.Methods {
		desc.Methods[i].Handler = func(srv any, ctx context.Context, _ func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			return method.Handler(srv, ctx, skip, intercept)
		}
	}
	return &desc
}
