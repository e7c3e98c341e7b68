package driver

import (
	"context"
	"time"

	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// A queue of longQueue runs or more is not counted for each new run, but once in countedFor.
	longQueue  = 1000
	countedFor = time.Second
)

// door lets a workspace's new runs go to the database one at a time. They would wait for each other there, each on a connection.
type door struct {
	turn chan struct{}
	// queued is what was counted at counted, and what this executor has added since. Both belong to whoever has the turn.
	queued  int
	counted time.Time
}

func (d *Driver) doorOf(workspace string) *door {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.doors[workspace] == nil {
		d.doors[workspace] = &door{turn: make(chan struct{}, 1)}
	}
	return d.doors[workspace]
}

// arrive stores a run that has to be counted against its workspace's limits. The run starts here, or queues, or is refused.
func (d *Driver) arrive(ctx context.Context, n NewRun, limits fair.Limits) (*store.Run, error) {
	row := n.Row
	door := d.doorOf(row.Workspace)
	select {
	case door.turn <- struct{}{}:
		defer func() { <-door.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	a := &store.Arrival{
		Commit:     &store.Commit{Run: row, New: true, Events: n.Inherited, Last: int64(len(n.Inherited))},
		MaxRunning: limits.RunningRuns, MaxQueued: limits.QueuedRuns, Queued: door.queued, Event: n.Event,
	}
	if door.queued < longQueue || time.Since(door.counted) > countedFor {
		a.Queued, door.counted = -1, time.Now()
	} else if a.MaxQueued > 0 && a.Queued >= a.MaxQueued {
		return nil, queueFull(row.Workspace, limits)
	}
	l, places := d.reserve(row.Workspace, 1)
	if places > 0 {
		a.Executor = l.id
	}
	accepted, err := d.Store.Arrive(ctx, a)
	door.queued = a.Queued
	if accepted && err == nil {
		d.Engine.Telemetry.RunStarted()
	}
	if err == nil && row.Owner != "" {
		started := *row
		o := d.begin(l, n, false)
		o.limited = limits.RunningRuns > 0
		go o.serve(o.readMissedSignals)
		return &started, nil
	}
	if places > 0 {
		d.free(row.Workspace)
	}
	switch {
	case err != nil:
		return nil, err
	case !accepted:
		return nil, queueFull(row.Workspace, limits)
	}
	// Behind others, and for the workspace's own limit, a run waits for one that ends. That one's executor then claims.
	if door.queued++; places == 0 || a.Queued == 0 {
		d.Bus.Enqueue(row.ID)
	}
	return row, nil
}

func queueFull(workspace string, limits fair.Limits) error {
	return fault.TurnedAway(fault.ReasonQueueFull, time.Second,
		"the workspace %q has as many queued runs as it may, %d (its max_queued_runs, or else --workspace-max-queued-runs)", workspace, limits.QueuedRuns)
}
