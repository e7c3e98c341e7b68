// Package triggers starts runs from schedules, webhooks and NATS subjects. Every replica runs every trigger, and no
// replica leads: an event's receipt is stored in the transaction that stores its run, and only one such can commit.
package triggers

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/clock"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// refreshInterval is how often the registry is asked what has changed.
	refreshInterval = time.Second
	// refreshGap is the least time between two refreshes, however many are asked for.
	refreshGap     = 100 * time.Millisecond
	refreshTimeout = 30 * time.Second
)

// Deps is what triggers work with.
type Deps struct {
	Lookup registryv1.LookupServiceClient
	Store  *store.Store
	// Start starts an event's run. Its error is store.ErrDuplicate or store.ErrOverlap if the event is to have none.
	Start func(context.Context, *flowv1.Trigger, *store.TriggerEvent, value.Value) (string, error)
	Rates *fair.Rates
	// Bus is the operator's NATS, or nil if there is none that others can reach.
	Bus *nats.Conn
	// Dial must be the guarded dialer.
	Dial      func(ctx context.Context, network, address string) (net.Conn, error)
	Limits    limits.Limits
	PublicURL string
	Log       *slog.Logger
}

// Runner keeps the published triggers running, and serves TriggerService and WebhookService.
type Runner struct {
	executorv1.UnimplementedTriggerServiceServer
	executorv1.UnimplementedWebhookServiceServer
	Deps

	workers sync.WaitGroup
	wake    chan struct{}
	// waiting has an entry for each webhook that waits for a refresh.
	waiting chan struct{}
	// starting counts, by workspace, the webhooks whose signature has passed and whose run is not yet stored.
	starting *fair.Shares

	mu sync.RWMutex
	// workspaces is nil until the first refresh has succeeded. Only refresh changes it.
	workspaces map[string]*workspace
	// refreshed closes when a refresh that has yet to begin has ended.
	refreshed chan struct{}
}

// workspace is the triggers of one workspace as they stood at a generation. It never changes.
type workspace struct {
	owner    *registryv1.TriggerOwner
	triggers map[string]*trigger
}

// New returns a runner, which starts nothing until Run.
func New(deps Deps) *Runner {
	return &Runner{
		Deps: deps, wake: make(chan struct{}, 1), refreshed: make(chan struct{}),
		waiting: make(chan struct{}, mostWaiting), starting: fair.NewShares(mostStarting),
	}
}

// Services lists what to register.
func (r *Runner) Services() []rpc.Service {
	return []rpc.Service{{Desc: &executorv1.TriggerService_ServiceDesc, Impl: r}, {Desc: &executorv1.WebhookService_ServiceDesc, Impl: r}}
}

// Run runs the triggers until ctx ends. While the registry is down, they go on as they were last seen.
func (r *Runner) Run(ctx context.Context) {
	defer r.workers.Wait()
	for failing := false; ; {
		r.mu.Lock()
		refreshed := r.refreshed
		r.refreshed = make(chan struct{})
		r.mu.Unlock()
		err := r.refresh(ctx)
		close(refreshed)
		if err != nil && !failing && ctx.Err() == nil {
			r.Log.WarnContext(ctx, "triggers could not be read from the registry; those that are known go on", "error", err)
		}
		failing = err != nil
		if clock.Sleep(ctx, refreshGap) != nil {
			return
		}
		select {
		case <-r.wake:
		case <-time.After(refreshInterval - refreshGap):
		case <-ctx.Done():
			return
		}
	}
}

// refresh reloads the workspaces that have changed. The triggers that it starts last until ctx ends.
func (r *Runner) refresh(ctx context.Context) error {
	asking, cancel := context.WithTimeout(telemetry.Untraced(ctx), refreshTimeout)
	defer cancel()
	reply, err := r.Lookup.ListTriggerOwners(asking, &emptypb.Empty{})
	if err != nil {
		return err
	}
	next := make(map[string]*workspace, len(reply.GetOwners()))
	for _, owner := range reply.GetOwners() {
		known := r.workspaces[owner.GetWorkspace()]
		if known == nil {
			known = &workspace{}
		}
		if !proto.Equal(known.owner, owner) {
			loaded, failed := r.load(asking, owner)
			if err = errors.Join(err, failed); failed == nil {
				known = r.replace(ctx, known, loaded)
			}
		}
		next[owner.GetWorkspace()] = known
	}
	for name, gone := range r.workspaces {
		if next[name] == nil {
			r.replace(ctx, gone, &workspace{})
		}
	}
	r.mu.Lock()
	r.workspaces = next
	r.mu.Unlock()
	return err
}

// replace stops the triggers that have changed or gone, and starts their successors. The others run on undisturbed.
func (r *Runner) replace(ctx context.Context, old, loaded *workspace) *workspace {
	for name, was := range old.triggers {
		now := loaded.triggers[name]
		if now != nil && now.sameAs(was) {
			loaded.triggers[name] = was
			continue
		}
		was.stop(was.fate(now))
		if now != nil && now.spec.GetCron() == was.spec.GetCron() && now.spec.GetTimeZone() == was.spec.GetTimeZone() {
			now.since = was.since // An edit at the moment of a tick does not lose it.
		}
	}
	for _, t := range loaded.triggers {
		if t.stop == nil {
			t.begin(ctx)
		}
	}
	return loaded
}

// find returns a trigger or nil, and reports whether the triggers are known at all. It asks nobody.
func (r *Runner) find(workspace, name string) (*trigger, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if w := r.workspaces[workspace]; w != nil {
		return w.triggers[name], true
	}
	return nil, r.workspaces != nil
}
