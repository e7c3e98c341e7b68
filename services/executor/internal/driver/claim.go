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

// claimTurn claims runs of the next workspace after the given one, and returns how long nothing more is to be had.
func (d *Driver) claimTurn(ctx context.Context, workspace *string) (time.Duration, error) {
	until, err := d.Store.NextDue(ctx)
	if errors.Is(err, sqldb.ErrNoRows) {
		return sweepInterval, nil
	} else if err != nil || until > 0 {
		return until, err
	}
	next, err := d.Store.NextWorkspace(ctx, *workspace)
	if errors.Is(err, sqldb.ErrNoRows) && *workspace != "" {
		next, err = d.Store.NextWorkspace(ctx, "")
	}
	if errors.Is(err, sqldb.ErrNoRows) {
		return contendedPause, nil
	} else if err != nil {
		return 0, err
	}
	l, places := d.reserve(claimsPerTurn)
	if places == 0 {
		return sweepInterval, nil // The workspace keeps its turn.
	}
	*workspace = next
	runs, err := d.Store.Claim(ctx, l.id, next, places)
	if d.resumeAll(l, places, runs, err) == 0 {
		return contendedPause, err
	}
	return 0, nil
}

// claimRun reports whether the run was due and is now driven here.
func (d *Driver) claimRun(ctx context.Context, runID string) bool {
	l, places := d.reserve(1)
	if places == 0 {
		return false
	}
	runs, err := d.Store.ClaimRun(ctx, l.id, runID)
	return d.resumeAll(l, places, runs, err) > 0
}

// resumeAll drives the runs that a claim gave, and frees the places that it did not fill.
func (d *Driver) resumeAll(l *lease, places int, runs []*store.Run, err error) int {
	if err != nil {
		runs = nil
	}
	d.free(places - len(runs))
	for _, run := range runs {
		o := d.own(l, run)
		go o.serve(o.load)
	}
	return len(runs)
}

// takeHint wakes the claimer, and then waits for room, so that further hints go to executors that have some.
func (d *Driver) takeHint(ctx context.Context) {
	nudge(d.wakeClaimer)
	d.mu.Lock()
	full := d.places >= d.cfg.MaxRuns
	d.mu.Unlock()
	if full {
		select {
		case <-d.freed:
		case <-ctx.Done():
		}
	}
}
