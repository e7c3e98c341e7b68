package rpc

import (
	"context"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc/resolver"
)

const (
	resolveInterval = 5 * time.Second
	// resolvePause is the least time between two look-ups, however many connections fail.
	resolvePause   = 500 * time.Millisecond
	resolveTimeout = 10 * time.Second
)

// poller resolves one name again and again. gRPC's own resolver asks only when a connection ends,
// and then at most every 30 s, so it misses added replicas, and a quick rollout leaves it with none.
type poller struct {
	host, port string
	lookup     func(ctx context.Context, host string) ([]string, error)
}

func (poller) Scheme() string { return "replicas" }

func (p poller) Build(_ resolver.Target, conn resolver.ClientConn, _ resolver.BuildOptions) (resolver.Resolver, error) {
	ctx, cancel := context.WithCancel(context.Background())
	running := polling{now: make(chan struct{}, 1), cancel: cancel}
	go p.run(ctx, conn, running.now)
	return running, nil
}

func (p poller) run(ctx context.Context, conn resolver.ClientConn, now <-chan struct{}) {
	var known []string
	for {
		pause, interval := time.After(resolvePause), time.After(resolveInterval)
		// While the name server fails, the known addresses stay.
		switch found, err := p.resolve(ctx); {
		case err != nil && known == nil:
			conn.ReportError(err)
			interval = time.After(resolvePause)
		case err == nil && !slices.Equal(found, known):
			known = found
			var state resolver.State
			for _, ip := range found {
				state.Endpoints = append(state.Endpoints, resolver.Endpoint{Addresses: []resolver.Address{{Addr: net.JoinHostPort(ip, p.port)}}})
			}
			_ = conn.UpdateState(state) // An error asks for another look-up, which comes anyway.
		}
		select {
		case <-pause:
		case <-ctx.Done():
			return
		}
		select {
		case <-now:
		case <-interval:
		case <-ctx.Done():
			return
		}
	}
}

func (p poller) resolve(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	found, err := p.lookup(ctx, p.host)
	return slices.Sorted(slices.Values(found)), err
}

type polling struct {
	now    chan struct{}
	cancel context.CancelFunc
}

func (p polling) ResolveNow(resolver.ResolveNowOptions) {
	select {
	case p.now <- struct{}{}:
	default:
	}
}

func (p polling) Close() { p.cancel() }
