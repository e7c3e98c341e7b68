package driver

import (
	"context"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// NewRun is a run to start.
type NewRun struct {
	Row          *store.Run
	Flow         *flow.Flow
	Input, Files value.Value
	// Inherited is what a fork keeps.
	Inherited []*journal.Event
}

// Start stores a run, and returns it once that is committed; with wait, once it has left this executor.
// A replica with room inserts the run as its own, together with whatever it has got done by then.
// The error is store.ErrDuplicate if the request_id has been used.
func (d *Driver) Start(ctx context.Context, n NewRun, wait bool) (*store.Run, error) {
	row := n.Row
	l, places := d.reserve(1)
	if places == 0 {
		return d.enqueue(ctx, n)
	}
	row.Owner, row.Epoch, row.State = l.id, 1, executorv1.Run_RUNNING
	o := d.own(l, row)
	o.isNew = true
	o.run = d.Engine.Load(o.ctx, o.halt, o, specOf(row, n.Flow, n.Input, n.Files), nil)
	o.run.Inherit(n.Inherited)
	o.run.Begin()
	o.loaded.Store(true)
	go o.serve(func() error { return nil })

	if wait {
		select {
		case <-o.ctx.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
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

func (d *Driver) enqueue(ctx context.Context, n NewRun) (*store.Run, error) {
	n.Row.State, n.Row.DueAt = executorv1.Run_QUEUED, time.Now().UnixMicro()
	commit := &store.Commit{Run: n.Row, New: true, Events: n.Inherited, Last: int64(len(n.Inherited))}
	if err := d.commit(ctx, []*store.Commit{commit}); err != nil {
		return nil, err
	}
	d.Bus.Enqueue(n.Row.ID)
	return n.Row, commit.Err
}

func specOf(row *store.Run, f *flow.Flow, input, files value.Value) engine.Spec {
	return engine.Spec{ID: row.ID, Workspace: row.Workspace, SessionID: row.SessionID, Flow: f, Input: input, Files: files}
}
