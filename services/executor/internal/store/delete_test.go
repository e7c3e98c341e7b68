package store_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/janitor"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const day = 24 * time.Hour

func (f *fixture) inWorkspace() context.Context {
	return auth.With(f.t.Context(), auth.Principal{Workspace: "w"})
}

// givenUp is the only commit of a run that is in a state as of now.
func givenUp(state executorv1.Run_State) *store.Commit {
	c := releasing(inserting(""), state)
	if c.Run.Flow, c.Run.Bundle = "f", "used"; store.Ended(state) {
		c.Release.EndedAt = time.Now().UnixMicro()
	}
	return c
}

func (f *fixture) runIn(state executorv1.Run_State) *store.Run {
	c := givenUp(state)
	f.commitOne("a run", c, nil)
	return c.Run
}

// file saves one for a run, or an upload if there is none.
func (f *fixture) file(runID string) string {
	return must(f.SaveFile(store.WithRun(f.inWorkspace(), runID), "a.txt", "", strings.NewReader("text"))).GetId()
}

func (f *fixture) large(runID string) *journal.Payload {
	return must(f.Keep(f.t.Context(), "w", runID, make([]byte, 300<<10)))
}

func (f *fixture) hasFile(id string) bool {
	_, content, err := f.OpenFile(f.inWorkspace(), id)
	return err == nil && content.Close() == nil
}

func (f *fixture) rows(table string) int64 {
	return must(sqldb.One(f.t.Context(), f.db, sqldb.Column[int64], `SELECT count(*) FROM `+table))
}

// clean makes a janitor's pass as it would some time from now.
func (f *fixture) clean(retention, later time.Duration) {
	j := janitor.Janitor{Store: f.Store, Runs: retention, Uploads: retention, Log: slog.New(slog.DiscardHandler)}
	f.is("a pass", j.Pass(f.t.Context(), time.Now().Add(later)), nil)
}

func testDeletion(f *fixture) {
	ctx, origin := f.inWorkspace(), f.owned()
	made, upload, large := f.file(origin.ID), f.file(""), f.large(origin.ID)
	f.is("giving a file", f.HoldFiles(ctx, origin.ID, []string{upload}), nil)
	f.is("a variable", f.SetVariables(ctx, engine.Session{Workspace: "w", ID: "s"}, origin.ID+"-step", value.NewObject(1).Set("a", "b"), false), nil)
	f.commitOne("an approval", asking(origin, 2), nil)
	f.is("deleting too soon", fault.Reason(f.DeleteRun(ctx, "w", origin.ID)), "RUN_NOT_ENDED")
	f.commitOne("the end", releasing(appending(origin, 3, "end"), executorv1.Run_FAILED), nil)
	f.is("another workspace", fault.Reason(f.DeleteRun(ctx, "other", origin.ID)), "RUN_NOT_FOUND")

	fork, reader := f.runIn(executorv1.Run_SUCCEEDED), f.runIn(executorv1.Run_SUCCEEDED)
	f.is("forking", f.Inherit(ctx, fork.ID, origin), nil)
	f.is("reading", errorOf(f.Attachment(store.WithRun(ctx, reader.ID), made, 100)), nil)
	f.is("deleting", f.DeleteRun(ctx, "w", origin.ID), nil)
	f.is("forking too late", fault.Reason(f.Inherit(ctx, fork.ID, origin)), "RUN_NOT_FOUND")
	f.clean(0, 0)
	f.is("the large value", errorOf(f.Fetch(ctx, large)), blob.ErrNotFound)
	f.is("the shared file", f.hasFile(made), true)

	var both sync.WaitGroup
	for _, run := range []*store.Run{fork, reader} {
		both.Go(func() { f.is("deleting at once", f.DeleteRun(ctx, "w", run.ID), nil) })
	}
	both.Wait()
	f.clean(0, 0)
	f.is("the file's content", errorOf(f.Fetch(ctx, &journal.Payload{Blob: "w/files/" + made})), blob.ErrNotFound)
	f.is("giving it now", fault.Reason(f.HoldFiles(ctx, store.NewID(), []string{made})), "FILE_NOT_FOUND")
	f.is("the upload", f.hasFile(upload), true)
	for _, table := range []string{"runs", "journal", "approvals", "session_writes", "file_holds", "run_blobs", "blob_trash"} {
		f.is(table, f.rows(table), int64(0))
	}
}

func testRetention(f *fixture) {
	waiting, running, late := f.runIn(executorv1.Run_WAITING), f.owned(), givenUp(executorv1.Run_SUCCEEDED)
	late.Release.EndedAt = time.Now().Add(2 * day).UnixMicro()
	commits := []*store.Commit{late}
	for i := range 700 {
		commits = append(commits, givenUp(executorv1.Run_SUCCEEDED+executorv1.Run_State(i%4)))
	}
	f.commit(commits...)
	held, idle := f.file(""), f.file("")
	f.is("giving a file", f.HoldFiles(f.inWorkspace(), waiting.ID, []string{held}), nil)
	f.clean(0, 999*day)
	f.clean(30*day, 29*day)
	f.is("runs within retention", f.rows("runs"), int64(703))
	f.is("an upload within retention", f.hasFile(idle), true)

	var replicas sync.WaitGroup
	for range 3 {
		replicas.Go(func() { f.clean(30*day, 31*day) })
	}
	replicas.Wait()
	f.is("runs and journals", []int64{f.rows("runs"), f.rows("journal")}, []int64{3, 3})
	for _, run := range []*store.Run{waiting, running, late.Run} {
		f.is("a run that is kept", errorOf(f.Run(f.t.Context(), "w", run.ID)), nil)
	}
	f.is("the uploads", []bool{f.hasFile(held), f.hasFile(idle)}, []bool{true, false})
}

func testLeftovers(f *fixture) {
	ctx, run, never := f.t.Context(), f.runIn(executorv1.Run_WAITING).ID, store.NewID()
	kept, keptFile, orphan, orphanFile := f.large(run), f.file(run), f.large(never), f.file(never)
	// A second try at a value was cut off.
	must(f.db.Exec(ctx, `INSERT INTO blob_trash (key, due_at) VALUES ($1, 0)`, kept.GetBlob()))
	for _, digest := range []string{"used", "unused"} {
		f.is("a bundle", f.SaveBundle(ctx, "w", digest, "f", []byte{1}), nil)
	}
	state := func() (there []bool) {
		for _, err := range []error{errorOf(f.Fetch(ctx, kept)), errorOf(f.Bundle(ctx, "w", "used")), errorOf(f.Fetch(ctx, orphan)), errorOf(f.Bundle(ctx, "w", "unused"))} {
			there = append(there, err == nil)
		}
		return append(there, f.hasFile(keptFile), f.hasFile(orphanFile))
	}
	f.clean(0, time.Hour)
	f.is("within the day", state(), []bool{true, true, true, true, true, true})
	f.clean(0, day+time.Hour)
	f.is("after it", state(), []bool{true, true, false, false, true, false})
}

func testTrashWaits(f *fixture) {
	ctx, run := f.t.Context(), f.runIn(executorv1.Run_SUCCEEDED)
	large := f.large(run.ID)
	f.is("during the snapshot", f.db.Snapshot(ctx, func(snapshot sqldb.Querier) error {
		f.is("deleting", f.DeleteRun(ctx, "w", run.ID), nil)
		f.clean(0, 0)
		f.is("what the snapshot names", must(sqldb.All(ctx, snapshot, sqldb.Column[string], `SELECT blob_key FROM run_blobs`)), []string{large.GetBlob()})
		return errorOf(f.Fetch(ctx, large))
	}), nil)
	f.clean(0, 0)
	f.is("after it", errorOf(f.Fetch(ctx, large)), blob.ErrNotFound)
}
