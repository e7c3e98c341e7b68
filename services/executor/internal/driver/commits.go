package driver

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/notify"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// commits is one run's dealings with the writer. A run has one commit in flight at most,
// and what goes into it is taken only when the writer is ready, so that as much as possible rides along.
type commits struct {
	mu sync.Mutex
	// isNew is true until the run's row has been inserted.
	isNew     bool
	committed int64
	// queued says that the writer has the run, taken that it has taken its events, and again that more are wanted.
	queued, taken, again bool
	// progress closes after the next commit.
	progress chan struct{}
	timer    *time.Timer
	deadline time.Time
	// wanted is the release to make, and answer gets its result.
	wanted *store.Status
	answer chan error
	// refused holds the events of a release that was refused.
	refused []*journal.Event
}

// Flush implements engine.Host.
func (o *owned) Flush(within time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	deadline := time.Now().Add(within)
	switch {
	case o.queued && !o.taken, !o.deadline.IsZero() && o.deadline.Before(deadline):
	case o.timer == nil:
		o.deadline, o.timer = deadline, time.AfterFunc(within, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.request()
		})
	default:
		o.deadline = deadline
		o.timer.Reset(within)
	}
}

func (o *owned) stopFlushing() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.clearTimer()
}

func (o *owned) clearTimer() {
	if !o.deadline.IsZero() {
		o.deadline = time.Time{}
		o.timer.Stop()
	}
}

// request asks for a commit of all that the run has recorded by now. The caller holds the lock.
func (o *owned) request() {
	if o.clearTimer(); o.queued {
		o.again = o.taken
	} else {
		o.queued = true
		o.driver.writer.add(o)
	}
}

// Sync implements engine.Host.
func (o *owned) Sync(ctx context.Context, count int64) error {
	for asked := false; ; asked = true {
		halted := context.Cause(o.ctx)
		o.mu.Lock()
		if done := o.committed >= count; done || halted != nil {
			if o.mu.Unlock(); done {
				return nil
			}
			return halted
		}
		progress := o.watchProgress()
		if !asked || !o.queued {
			o.request()
		}
		o.mu.Unlock()
		select {
		case <-progress:
		case <-o.ctx.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// watchProgress returns a channel that closes after the next commit. The caller holds the lock.
func (o *owned) watchProgress() <-chan struct{} {
	if o.progress == nil {
		o.progress = make(chan struct{})
	}
	return o.progress
}

// nextCommit is Flush, and returns a channel that closes after the next commit.
func (o *owned) nextCommit(within time.Duration) <-chan struct{} {
	o.mu.Lock()
	progress := o.watchProgress()
	o.mu.Unlock()
	o.Flush(within)
	return progress
}

func (o *owned) commitRelease(status *store.Status) error {
	answer := make(chan error, 1)
	o.mu.Lock()
	o.wanted, o.answer = status, answer
	o.request()
	o.mu.Unlock()
	select {
	case err := <-answer:
		return err
	case <-o.ctx.Done():
		return context.Cause(o.ctx)
	}
}

// take returns the run's next commit, or nil if it needs none. Either way the writer then calls settle.
func (o *owned) take() *store.Commit {
	o.mu.Lock()
	c := &store.Commit{Run: o.row, New: o.isNew, Release: o.wanted, SignalSeq: o.signalsSeen.Load(), Events: o.refused}
	o.taken, o.wanted, o.refused = true, nil, nil
	o.mu.Unlock()
	if !o.loaded.Load() {
		return nil
	}
	events, last := o.run.Take()
	if c.Last = last; c.Events == nil {
		c.Events = events
	} else {
		c.Events = append(c.Events, events...)
	}
	if c.Release != nil {
		released := &journal.RunChanged{State: c.Release.State, Released: true, Due: c.Release.DueAt}
		c.Events, c.Last = append(c.Events, &journal.Event{Time: time.Now().UnixMicro(), Event: &journal.Event_Run{Run: released}}), last+1
	}
	// What a run records after a halt may be the halt's doing, and not the truth.
	if len(c.Events) == 0 || o.ctx.Err() != nil {
		return nil
	}
	return c
}

func (o *owned) settle(c *store.Commit) {
	made, signalled := c != nil && c.Err == nil, c != nil && errors.Is(c.Err, store.ErrSignalled)
	switch {
	case made && c.New: // Nobody knows its id yet.
	case made && c.Release != nil:
		o.driver.Bus.TellFollowers(o.row.ID, notify.Released)
	case made && len(c.Events) > 0 && !slices.ContainsFunc(c.Events, func(e *journal.Event) bool { return e.GetTextPiece() == nil }):
		o.driver.Bus.TellFollowers(o.row.ID, notify.TextSaved)
	case made:
		o.driver.Bus.TellFollowers(o.row.ID, notify.Committed)
	case c != nil && !signalled:
		o.halt(c.Err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if made {
		o.isNew, o.committed = false, c.Last
	} else if signalled {
		o.refused, o.again = slices.Clip(c.Events[:len(c.Events)-1]), true
	}
	if made && c.Release != nil {
		o.released.Store(c.Release)
	}
	if c != nil && c.Release != nil {
		o.loaded.Store(!made) // A later owner may go on with the same run in memory, and its events are not ours to take.
		o.answer <- c.Err
	}
	if o.progress != nil {
		close(o.progress)
		o.progress = nil
	}
	again := o.again && (!made || c.Release == nil)
	if o.queued, o.taken, o.again = false, false, false; again {
		o.request()
	}
}
