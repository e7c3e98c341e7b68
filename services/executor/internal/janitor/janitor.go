// Package janitor deletes what has outlived its retention, and what nothing refers to any more.
package janitor

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/headrace-dev/headrace/internal/clock"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// The pause between passes is the shortest retention, within these bounds.
const (
	shortestPause = 100 * time.Millisecond
	longestPause  = time.Minute
)

// Janitor needs no coordination: every replica runs one, and each skips the rows that another has locked.
type Janitor struct {
	Store *store.Store
	// Runs is how long a run is kept after its end, and Uploads how long an upload that no run holds. Zero is for ever.
	Runs, Uploads time.Duration
	Log           *slog.Logger
}

// Run makes passes until ctx ends.
func (j Janitor) Run(ctx context.Context) {
	pause := longestPause
	for _, retention := range []time.Duration{j.Runs, j.Uploads} {
		if retention > 0 {
			pause = min(pause, max(retention, shortestPause))
		}
	}
	for {
		if err := j.Pass(ctx, time.Now()); err != nil && ctx.Err() == nil {
			j.Log.WarnContext(ctx, "old data could not be deleted; the next pass tries again", "error", err)
		}
		if clock.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// Pass deletes all that is due at a time. One chore's failure does not hold up the others.
func (j Janitor) Pass(ctx context.Context, now time.Time) (err error) {
	// A chore rests after each batch for as long as that took, which leaves the database to runs half of the time.
	chore := func(batch func(context.Context, time.Time) (int, error), at time.Time) (total int) {
		for {
			began := time.Now()
			count, failed := batch(ctx, at)
			err = errors.Join(err, failed)
			if total += count; count == 0 || failed != nil && !errors.Is(failed, store.ErrBlobKept) || clock.Sleep(ctx, time.Since(began)) != nil {
				return total
			}
		}
	}
	var runs, uploads int
	if after := ""; j.Runs > 0 {
		runs = chore(func(ctx context.Context, before time.Time) (count int, err error) {
			count, after, err = j.Store.ExpireRuns(ctx, before, after)
			return count, err
		}, now.Add(-j.Runs))
	}
	chore(j.Store.ReleaseOrphans, now)
	if j.Uploads > 0 {
		uploads = chore(j.Store.ExpireUploads, now.Add(-j.Uploads))
	}
	chore(j.Store.ExpireBundle, now)
	chore(j.Store.ExpireReceipts, now)
	chore(j.Store.EmptyTrash, now)
	if runs+uploads > 0 {
		j.Log.InfoContext(ctx, "deleted what was past its retention", "runs", runs, "uploads", uploads)
	}
	return err
}
