package rpc

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc"

	"github.com/headrace-dev/headrace/internal/fault"
)

// leastDelay keeps a caller from spinning on a tiny delay.
const leastDelay = 10 * time.Millisecond

// Patience decides whether to sit out a refusal, given how long the call has waited already. A nil Patience always does.
type Patience func(refusal *fault.Error, waited time.Duration) bool

// Do calls try again, after the delay that it was asked for, for as long as it is turned away and patience lasts.
func (p Patience) Do(ctx context.Context, try func() error) error {
	for waited := time.Duration(0); ; {
		err := try()
		refusal, turnedAway := fault.AsTurnedAway(err)
		if !turnedAway || p != nil && !p(refusal, waited) {
			return err
		}
		// Callers who were turned away together must not come back together.
		delay := max(refusal.RetryAfter, leastDelay)
		delay += rand.N(delay / 2)
		select {
		case <-time.After(delay):
			waited += delay
		case <-ctx.Done():
			return err
		}
	}
}

// On applies the patience to every call on conn, but for those that stream their requests.
func (p Patience) On(conn grpc.ClientConnInterface) grpc.ClientConnInterface { return patient{conn, p} }

type patient struct {
	conn     grpc.ClientConnInterface
	patience Patience
}

func (p patient) Invoke(ctx context.Context, method string, req, reply any, opts ...grpc.CallOption) error {
	return p.patience.Do(ctx, func() error { return p.conn.Invoke(ctx, method, req, reply, opts...) })
}

func (p patient) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := p.conn.NewStream(ctx, desc, method, opts...)
	if err != nil || desc.ClientStreams {
		return stream, err
	}
	reopen := func() (grpc.ClientStream, error) { return p.conn.NewStream(ctx, desc, method, opts...) }
	return &patientStream{ClientStream: stream, ctx: ctx, patience: p.patience, reopen: reopen}, nil
}

// patientStream keeps its one request until the first reply has come.
type patientStream struct {
	grpc.ClientStream
	ctx      context.Context
	patience Patience
	reopen   func() (grpc.ClientStream, error)
	request  any
}

func (s *patientStream) SendMsg(request any) error {
	s.request = request
	return s.ClientStream.SendMsg(request)
}

func (s *patientStream) RecvMsg(reply any) error {
	if s.request == nil {
		return s.ClientStream.RecvMsg(reply)
	}
	defer func() { s.request = nil }()
	again := false
	return s.patience.Do(s.ctx, func() error {
		if again {
			stream, err := s.reopen()
			if err != nil {
				return err
			}
			s.ClientStream = stream
			if err := errors.Join(s.SendMsg(s.request), s.CloseSend()); err != nil {
				return err
			}
		}
		again = true
		return s.ClientStream.RecvMsg(reply)
	})
}
