package driver

import (
	"context"
	"log/slog"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// beginStint puts the run's trace and id in its context.
func (o *owned) beginStint() {
	row := o.row
	run := telemetry.Run{ID: row.ID, Workspace: row.Workspace, Flow: row.Flow, Revision: row.Revision, TraceParent: row.TraceParent}
	// Only a run that starts here has an owner before its first claim, and no time in the queue.
	if row.Epoch == 1 && row.Stored {
		run.QueuedAt = time.UnixMicro(row.CreatedAt)
	}
	o.ctx, o.stint = o.driver.Engine.Telemetry.Drive(o.ctx, run)
}

func (o *owned) endStint() {
	status := o.released.Load()
	if status == nil {
		o.stint.Halted(context.Cause(o.ctx))
		return
	}
	cause, level := status.Outcome.GetError(), slog.LevelDebug
	o.stint.Released(status.State, cause)
	if status.State == executorv1.Run_FAILED {
		level = slog.LevelInfo
	}
	// The failure's message stays out of the log: it may quote a prompt.
	if log := o.driver.Log; store.Ended(status.State) && log.Enabled(o.ctx, level) {
		log.Log(o.ctx, level, "run ended", "flow", o.row.Flow, "state", status.State.String(), "reason", cause.GetReason(), "step", cause.GetStep())
	}
}

func (o *owned) noteTakeovers(inARow int) {
	if inARow > 0 {
		o.driver.Engine.Telemetry.TookOver(o.ctx)
		o.driver.Log.InfoContext(o.ctx, "run taken over", "flow", o.row.Flow)
	}
}

// commit is Store.Commit, and counts what was stored.
func (d *Driver) commit(ctx context.Context, commits []*store.Commit) error {
	t, began := d.Engine.Telemetry, time.Now()
	err := d.Store.Commit(ctx, commits)
	t.Committed(len(commits), time.Since(began))
	for _, c := range commits {
		if err != nil || c.Err != nil {
			continue
		}
		if c.New {
			t.RunStarted()
		}
		if c.Release != nil && store.Ended(c.Release.State) {
			t.RunEnded(c.Release.State, time.Duration(c.Release.EndedAt-c.Run.CreatedAt)*time.Microsecond)
		}
	}
	return err
}

// Backlog describes the whole cluster. A run that its workspace's own limit holds back is not due, since no further executor could take it.
func (d *Driver) Backlog(ctx context.Context) (b telemetry.Backlog, err error) {
	if b.Running, b.Waiting, b.Approvals, err = d.Store.Unfinished(ctx); err != nil {
		return b, err
	}
	queues, err := d.Store.Queues(ctx)
	for _, q := range queues {
		limits, err := d.Workspaces.Limits(ctx, q.Workspace)
		if err != nil {
			return b, err
		}
		due := q.Due
		if limits.RunningRuns > 0 {
			due = max(0, min(due, int64(limits.RunningRuns)-q.Running))
		}
		if b.Due, b.Held = b.Due+due, b.Held+q.Due-due; due > 0 {
			b.OldestDue = max(b.OldestDue, q.Oldest)
		}
	}
	return b, err
}
