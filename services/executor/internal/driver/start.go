package driver

import (
	"context"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const firstCommitWithin = time.Millisecond

// NewRun is a run to start.
type NewRun struct {
	Row          *store.Run
	Flow         *flow.Flow
	Input, Files value.Value
	// InputBytes is the size of Input as JSON.
	InputBytes int
	// Inherited is what a fork keeps.
	Inherited []*journal.Event
	// Callback and Event, which is what triggered the run, may be nil.
	Callback *flowv1.Callback
	Event    *store.TriggerEvent
}

// Start stores a run, and returns it once that is committed; with wait, once it has left this executor.
// A replica with room inserts the run as its own, together with whatever it has got done by then.
// A run that has to be counted against its workspace's limits is returned as soon as it is stored.
// The error is store.ErrDuplicate if the request_id has been used.
func (d *Driver) Start(ctx context.Context, n NewRun, wait bool) (*store.Run, error) {
	row := n.Row
	limits, err := d.Workspaces.Limits(ctx, row.Workspace)
	if err != nil {
		return nil, err
	}
	// A command claims only the runs that it follows, so none may queue for another's end.
	// An event's receipt needs the workspace's lock, as a limit does.
	if limits.RunningRuns > 0 && !d.cfg.OneShot || n.Event != nil {
		return d.arrive(ctx, n, limits)
	}
	l, places := d.reserve(row.Workspace, 1)
	if places == 0 {
		return d.arrive(ctx, n, limits)
	}
	row.Owner, row.Epoch, row.State = l.id, 1, executorv1.Run_RUNNING
	o := d.begin(l, n, true)
	// Even a caller who does not wait gives the run a moment to end or to make a call, either of which commits anyway.
	var accepted <-chan struct{}
	if !wait {
		accepted = o.nextCommit(firstCommitWithin)
	}
	go o.serve(func() error { return nil })

	select {
	case <-accepted:
	case <-o.ctx.Done():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := o.Sync(ctx, 1); err != nil {
		return nil, err
	}
	started := *row
	if released := o.released.Load(); released != nil {
		started.Status, started.Owner = *released, ""
	}
	return &started, nil
}

// begin readies a new run for serve. If its row has been inserted already, so have the events that it inherits.
func (d *Driver) begin(l *lease, n NewRun, isNew bool) *owned {
	o := d.own(l, n.Row)
	o.weigh(n.InputBytes)
	var history []*journal.Event
	if o.isNew = isNew; !isNew {
		history, n.Inherited, o.committed = n.Inherited, nil, int64(len(n.Inherited))
	}
	o.run = d.Engine.Load(o.ctx, o.halt, o, specOf(n.Row, n.Flow, n.Input, n.Files), history)
	o.run.Inherit(n.Inherited)
	o.run.Begin()
	o.loaded.Store(true)
	return o
}

func specOf(row *store.Run, f *flow.Flow, input, files value.Value) engine.Spec {
	return engine.Spec{ID: row.ID, Workspace: row.Workspace, SessionID: row.SessionID, Flow: f, Input: input, Files: files}
}
