package app

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// lastWords is the time beyond --drain-timeout in which the calls that it ends can still say why.
const lastWords = time.Second

// shutDown takes the server out of service without failing a call that can end within the drain timeout.
func (s *server) shutDown(drainExecutor func() error) error {
	s.stopping.Store(true)
	s.health.Shutdown()
	s.log.Info("stopping")
	// Balancers go on sending calls until they have seen that readiness fails.
	time.Sleep(s.cfg.DrainDelay)

	ctx, cancel := context.WithTimeout(context.Background(), s.cfg.Executor.DrainTimeout+lastWords)
	defer cancel()
	close(s.leaving)
	var grpcCalls sync.WaitGroup
	grpcCalls.Go(func() { s.listeners.of("--grpc-addr", "--internal-addr").stop(ctx) })
	err := drainExecutor()
	// The probes answer to the last, except beside REST, which must not go on taking calls that it may have no time for.
	if s.rest != nil {
		s.listeners.of("--http-addr").stop(ctx)
	}
	grpcCalls.Wait()
	s.listeners.stop(ctx)
	return err
}

// dismissing ends the event streams that pass through a gateway when leaving closes. They
// could last for days, and their readers lose nothing by going on at another replica.
type dismissing struct {
	grpc.ClientConnInterface
	leaving <-chan struct{}
}

func (d dismissing) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	if method != executorv1.RunService_WatchRun_FullMethodName {
		return d.ClientConnInterface.NewStream(ctx, desc, method, opts...)
	}
	ctx, cancel := context.WithCancel(ctx)
	stream, err := d.ClientConnInterface.NewStream(ctx, desc, method, opts...)
	if err != nil {
		cancel()
		return nil, err
	}
	go func() {
		defer cancel()
		select {
		case <-d.leaving:
		case <-ctx.Done():
		}
	}()
	return dismissed{stream, d.leaving}, nil
}

type dismissed struct {
	grpc.ClientStream
	leaving <-chan struct{}
}

func (d dismissed) RecvMsg(message any) error {
	err := d.ClientStream.RecvMsg(message)
	select {
	case <-d.leaving:
		if err != nil && !errors.Is(err, io.EOF) {
			return fault.New(codes.Unavailable, "SERVER_STOPPING", "this server is stopping; the run is not lost, so ask for its events again after the last one")
		}
	default:
	}
	return err
}
