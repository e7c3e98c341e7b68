// Package driver owns runs: it holds a lease, claims what is due, drives each run in memory and commits what they record.
package driver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/bundles"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/notify"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// The reasons why a run is halted. It is not lost: another executor, or this one, takes it over.
var (
	errLeaseLost = fmt.Errorf("%w: the executor's lease ran out", fault.ErrUnavailable)
	errStopped   = fmt.Errorf("%w: the executor stopped", fault.ErrUnavailable)
	errReleased  = errors.New("the run was released")
)

// Config is a driver's settings. The executor's Config documents them.
type Config struct {
	MaxRuns, InputBytes int
	Lease, DrainTimeout time.Duration
	OneShot             bool
}

// Deps is what a driver works with.
type Deps struct {
	// Engine gets its Draining from the driver.
	Engine     *engine.Engine
	Store      *store.Store
	Bundles    *bundles.Cache
	Bus        notify.Bus
	Workspaces *fair.Workspaces
	// Pacer may be nil.
	Pacer *fair.Pacer
	Log   *slog.Logger
}

// Driver is one executor's share of the runs.
type Driver struct {
	Deps
	cfg     Config
	lease   atomic.Pointer[lease]
	writer  writer
	resting *cache.Shelf[*resting]
	keepers *lru.Cache[string, keeper]
	// places counts the runs, and those that are about to be, and inputs the bytes that they were started with.
	places, inputs *fair.Shares
	// alive ends when the driver has stopped, and draining closes before that.
	alive    context.Context
	stop     context.CancelCauseFunc
	draining chan struct{}
	stopped  chan struct{}
	// wakeClaimer says that something may be due, and freed that a run has left.
	wakeClaimer, freed chan struct{}

	mu     sync.Mutex
	runs   map[string]*owned
	doors  map[string]*door
	closed bool
}

// New returns a driver with a lease. Call Run soon, which renews that.
func New(ctx context.Context, cfg Config, deps Deps) (*Driver, error) {
	d := &Driver{
		Deps: deps, cfg: cfg, runs: map[string]*owned{}, doors: map[string]*door{}, places: fair.NewShares(cfg.MaxRuns), inputs: fair.NewShares(cfg.InputBytes),
		resting:     cache.NewShelf[*resting](restingBytes, restingFor),
		keepers:     cache.NewLRU[string, keeper](knownKeepers),
		draining:    make(chan struct{}),
		wakeClaimer: make(chan struct{}, 1), freed: make(chan struct{}, 1),
	}
	d.stopped = make(chan struct{})
	d.Engine.Draining, d.writer.driver = d.draining, d
	d.alive, d.stop = context.WithCancelCause(context.Background())
	return d, d.join(ctx)
}

// Draining closes when the driver starts no more calls.
func (d *Driver) Draining() <-chan struct{} { return d.draining }

// Stopped closes when there is no more use in waiting here for a run: as Run returns, or,
// if other executors go on with its runs, when the drain timeout has passed.
func (d *Driver) Stopped() <-chan struct{} { return d.stopped }

// Run works until ctx ends. It then starts no more calls, commits those in flight, and releases its runs.
func (d *Driver) Run(ctx context.Context) error {
	var waitUntil time.Time
	defer func() { time.AfterFunc(time.Until(waitUntil), func() { close(d.stopped) }) }()
	stopListening, err := d.Bus.Listen(d.hear)
	if err != nil {
		return err
	}
	defer stopListening()
	var workers sync.WaitGroup
	workers.Go(d.keepLease)
	if !d.cfg.OneShot {
		workers.Go(func() { d.claimUntil(ctx) })
		workers.Go(func() { d.Bus.Work(ctx, func() { d.takeHint(ctx) }) })
	}
	<-ctx.Done()

	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	close(d.draining)
	deadline := time.Now().Add(d.cfg.DrainTimeout)
	d.waitForRuns(d.cfg.DrainTimeout)
	d.stop(errStopped)
	d.waitForRuns(time.Second)
	workers.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := d.Store.Leave(leaving, d.lease.Load().id); err != nil {
		d.Log.Warn("the lease could not be given back, so it will run out", "error", err)
	} else if !d.cfg.OneShot && d.Store.HasExecutors(leaving) {
		waitUntil = deadline
	}
	return nil
}

func (d *Driver) waitForRuns(longest time.Duration) {
	timeout := time.After(longest)
	for {
		if d.places.Used() == 0 {
			return
		}
		select {
		case <-d.freed:
		case <-time.After(10 * time.Millisecond): // The work queue's reader may have taken the signal.
		case <-timeout:
			return
		}
	}
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (d *Driver) find(runID string) *owned {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.runs[runID]
}

func (d *Driver) hear(runID string, kind notify.Kind) {
	if kind == notify.Signalled {
		d.claimIfKept(runID) // It may have been released, and not have left yet.
	}
	switch o := d.find(runID); {
	case kind == notify.Resting:
		d.hearOfKeeper(runID)
	case o == nil:
	case kind == notify.Signalled:
		o.checkInbox()
	case o.loaded.Load():
		o.run.SaveText()
	}
}

// Signalled makes a run whose inbox has grown go on: with its owner if it has one, else where it rests, else here, else wherever there is room.
func (d *Driver) Signalled(ctx context.Context, runID string) {
	if o := d.find(runID); o != nil {
		o.checkInbox()
	}
	if !d.leaveToKeeper(runID) && !d.claimRun(ctx, auth.From(ctx).Workspace, runID) {
		d.Bus.TellOwner(runID, notify.Signalled)
		d.Bus.Enqueue(runID)
	}
}

// Adopts reports whether Adopt can have any effect.
func (d *Driver) Adopts() bool { return d.cfg.OneShot }

// Adopt lets a one-shot command take on a run that it is following, if that run is due and nobody else drives it.
func (d *Driver) Adopt(ctx context.Context, run *store.Run) {
	if !d.cfg.OneShot || store.Ended(run.State) || run.Owner == d.lease.Load().id {
		return
	}
	if run.Owner != "" {
		if orphans, _ := d.Store.Sweep(ctx); orphans == 0 {
			return
		}
	} else if run.DueAt == 0 || run.DueAt > time.Now().UnixMicro() {
		return
	}
	d.claimRun(ctx, run.Workspace, run.ID)
}
