package rpc

import (
	"context"
	"hash/maphash"
	"strconv"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/grpc/peer"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// strangers holds the calls whose key no service has accepted yet. No workspace has a space in its name.
	strangers  = "unproven keys"
	provenKeys = 10_000
)

// Admission bounds what the calls in one process hold, and applies each workspace's rate.
// All of a process's chains share one. A nil Admission admits everything.
type Admission struct {
	// Streams and calls that wait for a run count as Watchers and not as Calls, so they cannot keep out the call that would end them.
	Calls, Watchers, Bytes *fair.Shares
	// Rates may be nil in a process that forwards every call.
	Rates *fair.Rates
	Pacer *fair.Pacer

	// A gateway by itself knows no workspaces. It gives a share to each key with which a call has succeeded.
	prepare sync.Once
	seed    maphash.Seed
	proven  *lru.Cache[uint64, string]
}

// Repeater is a service some of whose requests are safe to repeat.
type Repeater interface {
	// Repeats reports whether the request has been accepted before. Its workspace's rate then does not refuse it.
	Repeats(ctx context.Context, req any) bool
}

// enter gives a call a place before its request is read. The pass is nil if the call counts for nothing here.
func (a *Admission) enter(ctx context.Context, service any, stream bool) (*pass, error) {
	workspace, byService := auth.From(ctx).Workspace, auth.FromService(ctx)
	_, passedOn := service.(forwarding)
	// Work that has been admitted in this process does not count again.
	if a == nil || workspace == "" && !passedOn || byService && !remote(ctx) {
		return nil, nil
	}
	// The rate and the pace apply in the process that serves a call.
	p := &pass{admission: a, holder: workspace, paced: !byService && !passedOn}
	if byService {
		p.holder += " through a service" // A workspace's new calls do not crowd out those of its runs.
	} else if workspace == "" {
		p.holder = a.holderOfKey(ctx)
	}
	if err := p.sit(stream); err != nil {
		return nil, err
	}
	return p, nil
}

func (a *Admission) hashOfKey(ctx context.Context) uint64 {
	a.prepare.Do(func() { a.seed, a.proven = maphash.MakeSeed(), cache.NewLRU[uint64, string](provenKeys) })
	return maphash.String(a.seed, header(ctx, authorizationHeader))
}

func (a *Admission) holderOfKey(ctx context.Context) string {
	hash := a.hashOfKey(ctx)
	if holder, ok := a.proven.Get(hash); ok {
		return holder
	}
	return strangers
}

// succeeded notes that the service behind a gateway has accepted the call's key.
func (p *pass) succeeded(ctx context.Context) {
	if p != nil && p.holder == strangers {
		hash := p.admission.hashOfKey(ctx)
		p.admission.proven.Add(hash, "key "+strconv.FormatUint(hash, 36))
	}
}

// begin is the rest of admission, for which a unary call's request must have been read. A stream has none yet.
func (p *pass) begin(ctx context.Context, service, req any) error {
	if p == nil {
		return nil
	}
	if waits(req) {
		if err := p.sit(true); err != nil {
			return err
		}
	}
	if !p.paced {
		return nil
	}
	// Refusals wait their turn too, or a caller who ignores the delay would take the CPU with them.
	p.member = p.admission.Pacer.Enter(p.holder)
	p.member.Turn(ctx, nil)
	err := p.admission.Rates.Count(ctx, p.holder)
	if repeater, ok := service.(Repeater); err != nil && ok && repeater.Repeats(ctx, req) {
		return nil
	}
	return err
}

// waits reports whether a request asks to wait for a run.
func waits(req any) bool {
	waiting, ok := req.(interface{ GetWait() bool })
	return ok && waiting.GetWait()
}

func remote(ctx context.Context) bool {
	_, ok := peer.FromContext(ctx)
	return ok
}

// NoRoomForBytes is the fault for a request that would take a process past its bytes in flight.
func NoRoomForBytes() error { return fault.Overloaded("request bytes", "--max-bytes-in-flight") }
