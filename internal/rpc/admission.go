package rpc

import (
	"context"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Admission bounds what the calls in one process hold, and applies each workspace's rate.
// All of a process's chains share one. A nil Admission admits everything.
type Admission struct {
	// Streams and calls that wait for a run count as Watchers and not as Calls, so they cannot keep out the call that would end them.
	Calls, Watchers, Bytes *fair.Shares
	Rates                  *fair.Rates
	Pacer                  *fair.Pacer
}

// Repeater is a service some of whose requests are safe to repeat.
type Repeater interface {
	// Repeats reports whether the request has been accepted before. Its workspace's rate then does not refuse it.
	Repeats(ctx context.Context, req any) bool
}

// pass is what one admitted call holds. The zero pass holds nothing.
type pass struct {
	holder      string
	place, pool *fair.Shares
	bytes       int
	member      *fair.Member
}

// admit lets in a call to a service. A stream has no request yet. The pass must be closed, also after an error.
func (a *Admission) admit(ctx context.Context, service, req any) (p pass, err error) {
	workspace, byService := auth.From(ctx).Workspace, auth.FromService(ctx)
	// A call counts in the process that serves it, and work that has been admitted here does not count again.
	if _, passedOn := service.(forwarding); a == nil || passedOn || workspace == "" || byService && !remote(ctx) {
		return p, nil
	}
	if p.holder = workspace; byService {
		p.holder += " through a service" // A workspace's new calls do not crowd out those of its runs.
	}
	place, what, flag := a.Calls, "calls", "--max-calls"
	if waiting, ok := req.(interface{ GetWait() bool }); req == nil || ok && waiting.GetWait() {
		place, what, flag = a.Watchers, "streams and calls that wait", "--max-watchers"
	}
	if !place.Take(p.holder, 1) {
		return p, fault.Overloaded(what, flag)
	}
	if p.place, p.pool = place, a.Bytes; req != nil {
		err = p.hold(req)
	}
	if err != nil || byService {
		return p, err
	}
	// Refusals wait their turn too, or a caller who ignores the delay would take the CPU with them.
	p.member = a.Pacer.Enter(workspace)
	p.member.Turn(ctx, nil)
	if err = a.Rates.Count(ctx, workspace); err != nil {
		if repeater, ok := service.(Repeater); ok && repeater.Repeats(ctx, req) {
			return p, nil
		}
	}
	return p, err
}

func remote(ctx context.Context) bool {
	_, ok := peer.FromContext(ctx)
	return ok
}

// hold counts a message in place of the one before. A stream that is under way is never cut off for it.
func (p *pass) hold(message any) error {
	size := proto.Size(message.(proto.Message))
	if p.bytes > 0 {
		p.pool.Force(p.holder, size-p.bytes)
	} else if !p.pool.Take(p.holder, size) {
		return NoRoomForBytes()
	}
	p.bytes = size
	return nil
}

func (p *pass) close() {
	if p.place != nil {
		p.place.Give(p.holder, 1)
		p.pool.Give(p.holder, p.bytes)
		p.member.Leave()
	}
}

// NoRoomForBytes is the fault for a request that would take a process past its bytes in flight.
func NoRoomForBytes() error { return fault.Overloaded("request bytes", "--max-bytes-in-flight") }

// unary runs the handler of a call whose caller is known, if the call is admitted.
func (a *Admission) unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	p, err := a.admit(ctx, info.Server, req)
	defer p.close()
	if err != nil {
		return nil, err
	}
	return handler(ctx, req)
}

// stream is unary for a streaming call.
func (a *Admission) stream(service any, stream grpc.ServerStream, handler grpc.StreamHandler) error {
	p, err := a.admit(stream.Context(), service, nil)
	if p.place == nil && err == nil {
		return handler(service, stream)
	}
	held := &heldStream{ServerStream: stream, pass: p}
	defer held.close()
	if err != nil {
		return err
	}
	return handler(service, held)
}

// heldStream counts the latest message that it received. Its handler may leave a goroutine receiving.
type heldStream struct {
	grpc.ServerStream
	mu   sync.Mutex
	pass pass
}

func (s *heldStream) RecvMsg(message any) error {
	err := s.ServerStream.RecvMsg(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || s.pass.place == nil {
		return err
	}
	return s.pass.hold(message)
}

func (s *heldStream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pass.close()
	s.pass = pass{}
}
