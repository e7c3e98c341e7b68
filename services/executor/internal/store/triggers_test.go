package store_test

import (
	"context"
	"errors"
	"sync"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

func (f *fixture) arrive(event store.TriggerEvent) (*store.Run, error) {
	event.Workspace, event.Trigger = "w", "t"
	run := &store.Run{ID: store.NewID(), Workspace: "w", Trigger: "t"}
	_, err := f.Arrive(f.t.Context(), &store.Arrival{Commit: &store.Commit{Run: run, New: true}, Executor: "one", Queued: -1, Event: &event})
	return run, err
}

func testReceipts(f *fixture) {
	dated, undated := store.TriggerEvent{Key: "dated", Remember: 35 * day}, store.TriggerEvent{Key: "undated"}
	var deliveries sync.WaitGroup
	for range 8 {
		deliveries.Go(func() { _, _ = f.arrive(dated) })
	}
	deliveries.Wait()
	f.is("runs of one event", f.rows("runs"), int64(1))
	run := must(f.arrive(undated))
	f.commitOne("its end", releasing(appending(run, 1, "end"), executorv1.Run_SUCCEEDED), nil)
	f.clean(day, 34*day)
	f.is("its run", fault.Reason(errorOf(f.Run(f.t.Context(), "w", run.ID))), "RUN_NOT_FOUND")
	f.is("a late redelivery", errorOf(f.arrive(dated)), store.ErrDuplicate)
	f.clean(day, 999*day)
	f.is("a replay after years", errorOf(f.arrive(undated)), store.ErrDuplicate)
	f.is("receipts", f.rows("trigger_receipts"), int64(1))
}

func testOverlap(f *fixture) {
	tick := func(key string) (*store.Run, error) { return f.arrive(store.TriggerEvent{Key: key, Alone: true}) }
	run := must(tick("1"))
	f.is("the same tick", errorOf(tick("1")), store.ErrDuplicate)
	f.is("the next", errorOf(tick("2")), store.ErrOverlap)
	f.commitOne("the end", releasing(appending(run, 1, "end"), executorv1.Run_FAILED), nil)
	f.is("the skipped tick on a slower replica", errorOf(tick("2")), store.ErrDuplicate)
	f.is("the one after", errorOf(tick("3")), nil)
}

func testCallbackRows(f *fixture) {
	plain, run := f.owned(), f.owned()
	run.Spec = &journal.Spec{Callback: &flowv1.Callback{Connection: "c"}}
	f.commitOne("a run without one", releasing(appending(plain, 2, "end"), executorv1.Run_SUCCEEDED), nil)
	stale := *run
	stale.Epoch++
	f.commitOne("a stale end", releasing(appending(&stale, 2, "end"), executorv1.Run_FAILED), store.ErrStale)
	f.is("callbacks so far", f.rows("callbacks"), int64(0))
	for range 2 {
		f.commitOne("the end", releasing(appending(run, 2, "end"), executorv1.Run_SUCCEEDED), nil)
	}
	for _, want := range []int{1, 0} {
		f.is("claimed", len(must(f.ClaimCallbacks(f.t.Context(), store.Receiver{Workspace: "w", Connection: "c"}, 9, time.Hour))), want)
	}
	f.is("deleting", f.DeleteRun(f.t.Context(), "w", run.ID), nil)
	f.is("callbacks after it", f.rows("callbacks"), int64(0))
}

// stubborn never deletes the blob "w/stuck".
type stubborn struct{ blob.Store }

func (s stubborn) Delete(ctx context.Context, key string) error {
	if key == "w/stuck" {
		return errors.New("it is locked")
	}
	return s.Store.Delete(ctx, key)
}

func testStuckTrash(f *fixture) {
	ctx := f.t.Context()
	f.Store = must(store.Open(ctx, f.db, stubborn{must(blob.NewDisk(f.t.TempDir()))}, limits.Default()))
	run := f.runIn(executorv1.Run_SUCCEEDED)
	large := f.large(run.ID)
	must(f.db.Exec(ctx, `INSERT INTO blob_trash (key, due_at) VALUES ('w/stuck', -1)`))
	f.is("deleting", f.DeleteRun(ctx, "w", run.ID), nil)
	f.is("the first batch", errors.Is(errorOf(f.EmptyTrash(ctx, time.Now())), store.ErrBlobKept), true)
	f.is("the blob behind it", errorOf(f.Fetch(ctx, large)), blob.ErrNotFound)
	f.is("the next batch", errorOf(f.EmptyTrash(ctx, time.Now())), nil)
	f.is("a later one", errors.Is(errorOf(f.EmptyTrash(ctx, time.Now().Add(time.Hour))), store.ErrBlobKept), true)
}
