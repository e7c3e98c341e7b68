package driver

import (
	"context"
	"errors"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// sweepInterval is the longest that a due run goes unnoticed if every message about it is lost.
	sweepInterval = time.Second
	// claimsPerTurn is how many runs one workspace gets before the next has its turn.
	claimsPerTurn = 32
	// contendedPause follows a try that found the due runs locked by others.
	contendedPause = 20 * time.Millisecond
)

func (d *Driver) claimUntil(ctx context.Context) {
	var swept time.Time
	workspace := ""
	for ctx.Err() == nil {
		var err error
		if time.Since(swept) >= min(sweepInterval, d.cfg.Lease/beatsPerLease) {
			swept = time.Now()
			_, err = d.Store.Sweep(ctx)
		}
		pause := sweepInterval
		if err == nil {
			pause, err = d.claimTurn(ctx, &workspace)
		}
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("due runs could not be claimed", "error", err)
			pause = sweepInterval
		}
		select {
		case <-time.After(min(pause, sweepInterval, d.cfg.Lease/beatsPerLease)):
		case <-d.wakeClaimer:
		case <-ctx.Done():
		}
	}
}

// claimTurn claims runs of the next workspace after the given one that may have any, and returns how long nothing more is to be had.
func (d *Driver) claimTurn(ctx context.Context, workspace *string) (time.Duration, error) {
	began := time.Now()
	until, err := d.Store.NextDue(ctx, store.Ever)
	if errors.Is(err, sqldb.ErrNoRows) || d.full() {
		return sweepInterval, nil
	} else if err != nil || until > 0 {
		return until, err
	}
	pause := sweepInterval
	for next, tried := *workspace, map[string]bool{}; ; tried[next] = true {
		if next, err = d.workspaceAfter(ctx, next); errors.Is(err, sqldb.ErrNoRows) {
			return contendedPause, nil
		} else if err != nil {
			return 0, err
		} else if tried[next] {
			break
		}
		claimed, heldBack, err := d.claimOf(ctx, next, "")
		if err != nil || claimed {
			*workspace = next
			return 0, err
		}
		if !heldBack {
			pause = contendedPause
		}
	}
	// The runs that are due have to wait, but those that fall due next may not.
	if until, err = d.Store.NextDue(ctx, time.Since(began)); errors.Is(err, sqldb.ErrNoRows) {
		return pause, nil
	}
	return min(pause, max(until, contendedPause)), err
}

func (d *Driver) workspaceAfter(ctx context.Context, workspace string) (string, error) {
	next, err := d.Store.NextWorkspace(ctx, workspace)
	if errors.Is(err, sqldb.ErrNoRows) && workspace != "" {
		return d.Store.NextWorkspace(ctx, "")
	}
	return next, err
}

// claimOf claims a turn's worth of a workspace's due runs, or only the one with an id. Under a limit of the workspace's own,
// which none may jump, it is always the former. heldBack says that claims may have to wait for that limit or for a place.
func (d *Driver) claimOf(ctx context.Context, workspace, runID string) (claimed, heldBack bool, err error) {
	limits, err := d.Workspaces.Limits(ctx, workspace)
	if err != nil {
		return false, false, err
	}
	count, limited := claimsPerTurn, limits.RunningRuns > 0
	if runID != "" && !limited {
		count = 1
	}
	l, places := d.reserve(workspace, count)
	var runs []*store.Run
	switch {
	case places == 0:
		return false, true, nil
	case limited && !d.cfg.OneShot:
		runs, err = d.Store.ClaimWithin(ctx, l.id, workspace, places, limits.RunningRuns)
	case runID != "":
		runs, err = d.Store.ClaimRun(ctx, l.id, runID)
	default:
		runs, err = d.Store.Claim(ctx, l.id, workspace, places)
	}
	if err != nil {
		runs = nil
	}
	d.resume(l, workspace, places, runs, limited)
	return len(runs) > 0, limited, err
}

// claimRun reports whether the run was due and is now driven here.
func (d *Driver) claimRun(ctx context.Context, workspace, runID string) bool {
	claimed, _, _ := d.claimOf(ctx, workspace, runID) // After an error, the claimer comes to it.
	return claimed && d.find(runID) != nil
}

// Cancelled ends a run that has been cancelled. One without an owner takes no further step, so it waits for no place.
func (d *Driver) Cancelled(ctx context.Context, workspace, runID string) {
	if l, open := d.reserveAnyway(workspace); open {
		runs, err := d.Store.ClaimCancelled(ctx, l.id, runID)
		if err == nil && len(runs) > 0 {
			d.resume(l, workspace, 1, runs, true)
			return
		}
		d.free(workspace)
	}
	d.Signalled(ctx, runID)
}

// takeHint wakes the claimer, and then waits for room, so that further hints go to executors that have some.
func (d *Driver) takeHint(ctx context.Context) {
	nudge(d.wakeClaimer)
	if d.full() {
		select {
		case <-d.freed:
		case <-ctx.Done():
		}
	}
}
