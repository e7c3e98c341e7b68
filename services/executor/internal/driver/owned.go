package driver

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// mostTakeovers is the takeover without progress that fails a run.
	mostTakeovers = 5
	// abandonedFor is how long a run rests after a fault of this executor's own.
	abandonedFor = 5 * time.Second
)

// owned is a run that this executor drives.
type owned struct {
	driver *Driver
	row    *store.Run
	// ctx acts as the run's principal, and ends when the run is halted or has been released.
	ctx   context.Context
	halt  context.CancelCauseFunc
	stint telemetry.Stint
	// run may be used by other goroutines while loaded is set.
	run      *engine.Run
	loaded   atomic.Bool
	released atomic.Pointer[store.Status]
	member   *fair.Member
	// limited says that other runs may be waiting for this one to leave, under their workspace's limit.
	limited    bool
	inputBytes int

	// inbox is held while signals are given to the run, and while it is being released.
	inbox       sync.Mutex
	inboxWanted atomic.Bool
	signalsSeen atomic.Int64

	commits
}

func (d *Driver) own(l *lease, row *store.Run) *owned {
	o := &owned{driver: d, row: row, member: d.Pacer.Enter(row.Workspace)}
	o.ctx, o.halt = context.WithCancelCause(auth.With(store.WithRun(l.ctx, row.ID), auth.Principal{Workspace: row.Workspace, Role: row.Spec.GetRole(), Key: row.Spec.GetKey()}))
	o.beginStint()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.runs[row.ID] = o
	return o
}

// serve prepares and drives the run, and then frees its place.
func (o *owned) serve(prepare func() error) {
	d := o.driver
	defer func() {
		if cause := recover(); cause != nil {
			o.halt(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
		o.stopFlushing()
		o.endStint()
		if err := context.Cause(o.ctx); !expected(err) {
			d.Log.ErrorContext(o.ctx, "a run cannot go on here", "run", o.row.ID, "error", err)
			_ = d.Store.Abandon(d.alive, o.row, abandonedFor) // If this fails, a heartbeat finds the stray.
		}
		d.mu.Lock()
		if d.runs[o.row.ID] == o {
			delete(d.runs, o.row.ID)
		}
		d.mu.Unlock()
		o.member.Leave()
		o.weigh(0)
		if d.free(o.row.Workspace); o.limited {
			nudge(d.wakeClaimer)
		}
	}()
	err := prepare()
	for err == nil {
		err = o.drive()
	}
	o.halt(err)
}

func expected(err error) bool {
	return errors.Is(err, errReleased) || errors.Is(err, fault.ErrUnavailable) || errors.Is(err, store.ErrStale) || errors.Is(err, store.ErrDuplicate)
}

// load readies a claimed run.
func (o *owned) load() (err error) {
	d := o.driver
	var broken error
	if !o.wake() {
		if broken, err = o.replay(); err != nil {
			return err
		}
	}
	if time.Now().Before(d.lease.Load().excusesUntil) {
		o.run.Excuse()
	}
	takeovers := o.run.Begin()
	o.noteTakeovers(takeovers)
	o.loaded.Store(true)
	switch {
	case broken != nil && o.ctx.Err() == nil:
		cause := fault.Public(o.ctx, d.Log, broken)
		o.run.Abort(executorv1.Run_FAILED, cause.Reason, "the run's flow or input cannot be loaded: "+cause.Message)
	case takeovers >= mostTakeovers:
		o.run.Abort(executorv1.Run_FAILED, "CRASH_LOOP", fmt.Sprintf("%d executors in a row ended while driving this run, without progress", takeovers))
	case takeovers > 0:
		// The takeover must be on record before the run can take this executor down too.
		if err := o.run.Sync(o.ctx); err != nil {
			return err
		}
		select {
		case <-time.After(d.cfg.Lease / 10 * time.Duration(1<<(takeovers-1)-1)):
		case <-d.draining:
		case <-o.ctx.Done():
		}
	}
	return o.readMissedSignals()
}

// replay loads the run from its journal. broken is why it can do nothing but fail.
func (o *owned) replay() (broken, err error) {
	var history []*journal.Event
	err = outage.Outlast(o.ctx, func() (err error) {
		history, err = o.driver.Store.History(o.ctx, o.row.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	var spec engine.Spec
	broken = outage.Outlast(o.ctx, func() (err error) {
		spec, err = o.loadSpec()
		return err
	})
	if broken != nil {
		spec = specOf(o.row, &flow.Flow{Graph: &flow.Graph{}}, nil, nil)
	}
	o.committed = int64(len(history))
	o.run = o.driver.Engine.Load(o.ctx, o.halt, o, spec, history)
	return broken, nil
}

// readMissedSignals gives a run what it was sent before it had been loaded.
func (o *owned) readMissedSignals() error {
	if o.row.SignalSeq > o.signalsSeen.Load() || o.inboxWanted.Load() {
		return o.readInbox()
	}
	return nil
}

func (o *owned) loadSpec() (engine.Spec, error) {
	bundle, err := o.driver.Bundles.Saved(o.ctx, o.row.Bundle)
	if err != nil {
		return engine.Spec{}, err
	}
	json, err := o.driver.Store.Fetch(o.ctx, o.row.Spec.GetInput())
	if err != nil {
		return engine.Spec{}, err
	}
	o.weigh(len(json))
	input, badInput := value.Parse(json)
	files, badFiles := value.Parse(o.row.Spec.GetFiles())
	return specOf(o.row, bundle.Flow, input, files), errors.Join(badInput, badFiles)
}

// drive runs the run as far as it goes and releases it. It returns nil if the run was signalled meanwhile, and goes on.
func (o *owned) drive() error {
	outcome, err := o.run.Drive()
	if err != nil {
		return err
	}
	status := &store.Status{State: outcome.State, Outcome: &journal.Outcome{Error: outcome.Error, Usage: outcome.Usage}}
	if status.Outputs, err = o.Keep(value.JSON(outcome.Outputs)); err != nil {
		return err
	}
	if len(outcome.Sources) > 0 {
		var cited cite.Numbering
		cited.Adopt(outcome.Sources, "")
		if status.Outcome.Sources, err = o.Keep(value.JSON(cited.List)); err != nil {
			return err
		}
	}
	if store.Ended(outcome.State) {
		status.EndedAt = time.Now().UnixMicro()
	} else if !outcome.Due.IsZero() {
		status.DueAt = outcome.Due.UnixMicro()
	}
	if store.Ended(outcome.State) {
		o.run.CleanUp()
	}
	if err := o.release(status); !errors.Is(err, store.ErrSignalled) {
		return err
	}
	return o.readInbox()
}

// release returns errReleased if the run is now in the database's hands.
func (o *owned) release(status *store.Status) error {
	o.inbox.Lock()
	defer o.inbox.Unlock()
	if !store.Ended(status.State) && o.run.Woken() {
		if !o.driver.isDraining() {
			return store.ErrSignalled
		}
		status.State, status.DueAt = executorv1.Run_RUNNING, time.Now().UnixMicro()
	}
	if err := o.commitRelease(status); err != nil {
		return err
	}
	o.rest(status)
	if status.DueAt != 0 && o.driver.isDraining() {
		o.driver.Bus.Enqueue(o.row.ID)
	} else if status.DueAt != 0 && time.Until(time.UnixMicro(status.DueAt)) < 2*sweepInterval {
		nudge(o.driver.wakeClaimer)
	}
	o.halt(errReleased)
	return errReleased
}

func (d *Driver) isDraining() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.closed
}
