package app

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/gateway"
	"github.com/headrace-dev/headrace/internal/fault"
)

// startPause lies between two tries at reaching the database and the blob store.
const startPause = 500 * time.Millisecond

// buildWhenPossible is build for a process that may start before its database or blob store, as those of a split
// deployment do. While it waits it is alive and not ready. A server with every target fails at once instead.
func (s *server) buildWhenPossible(ctx context.Context) error {
	var probes listeners
	defer func() { probes.abort() }()
	for logged := ""; ; {
		fresh := *s.process
		err := s.build(ctx)
		if !fault.Unavailable(err) || !s.hosted.split() {
			return err
		}
		if cause := err.Error(); cause != logged {
			logged = cause
			s.log.WarnContext(ctx, "waiting for a store that does not answer", "error", err)
		}
		// Only what build opened is closed.
		s.closers = s.closers[len(fresh.closers):]
		err = s.close()
		if *s.process = fresh; err == nil && probes == nil {
			err = s.serveProbes(ctx, &probes)
		}
		if err != nil {
			return err
		}
		select {
		case <-time.After(startPause):
		case <-ctx.Done():
			return errStoppedWaiting
		}
	}
}

func (s *server) serveProbes(ctx context.Context, probes *listeners) error {
	handler := gateway.Probes(starting, nil)
	_, err := probes.add(ctx, "--http-addr", s.cfg.HTTPAddr, newHTTPEndpoint(handler, s.log).with(s.publicTLS()))
	if err == nil && s.cfg.MetricsAddr != "" {
		_, err = probes.add(ctx, "--metrics-addr", s.cfg.MetricsAddr, newHTTPEndpoint(handler, s.log))
	}
	probes.serve(func() {})
	return err
}

var errStoppedWaiting = errors.New("stopped while waiting for the database or the blob store")

func starting(context.Context) error {
	return fault.New(codes.Unavailable, fault.ReasonUnavailable, "the process is waiting for its database or blob store")
}
