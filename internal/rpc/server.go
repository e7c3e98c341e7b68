package rpc

import (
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

	// A client pings a silent server after this long, which is gRPC's least, and gives it as long again to answer.
	pingInterval = 10 * time.Second
	// After connectionAge a client is asked to connect anew, and its calls in flight go on. That spreads
	// clients behind a TCP load balancer over new replicas, and has certificates verified again.
	// It is also when a service looks its peer's name up again, and so finds replicas that were added.
	connectionAge = time.Minute
	// Workers keep their grown stacks between calls. When all are busy, a call gets a goroutine of its own.
	streamWorkers = 64
)

// NewServer returns a gRPC server whose calls pass through chain.
func NewServer(chain *Chain, services []Service, options ...grpc.ServerOption) *grpc.Server {
	largest := LargestMessage
	if chain.MaxRequestBytes > 0 {
		// With this margin, a request that is a little too large gets the chain's message, which names the flag.
		largest = chain.MaxRequestBytes + chain.MaxRequestBytes/2
	}
	server := grpc.NewServer(append(options,
		grpc.UnaryInterceptor(chain.Unary),
		grpc.StreamInterceptor(chain.Stream),
		grpc.MaxRecvMsgSize(largest),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2, PermitWithoutStream: true}),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: connectionAge, Time: time.Minute, Timeout: time.Minute}),
	)...)
	for _, service := range services {
		server.RegisterService(service.Desc, service.Impl)
	}
	return server
}
