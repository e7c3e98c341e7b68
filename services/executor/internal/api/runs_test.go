package api

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/driver"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

func TestAWaitThatGivesUpReturnsTheRunAsItThenStands(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
	check(err)
	defer db.Close()
	blobs, err := blob.NewDisk(t.TempDir())
	check(err)
	st, err := store.Open(t.Context(), db, blobs, limits.Default())
	check(err)
	run := &store.Run{ID: store.NewID(), Workspace: "w", Spec: &journal.Spec{}, Status: store.Status{State: executorv1.Run_QUEUED, DueAt: 1}}
	check(st.Commit(t.Context(), []*store.Commit{{Run: run, New: true}}))
	check(st.Join(t.Context(), "one", time.Hour))

	// The run is claimed while it is awaited, and no message says so.
	enough := make(chan time.Time, 1)
	s := &Server{Store: st, Driver: &driver.Driver{}, Lookout: &Lookout{Marks: func(ctx context.Context, _ []string) (map[string]store.Mark, error) {
		_, err := st.ClaimRun(ctx, "one", run.ID)
		enough <- time.Now()
		return map[string]store.Mark{run.ID: {State: executorv1.Run_RUNNING}}, err
	}}}
	got, err := s.await(t.Context(), run, enough)
	if check(err); got.State != executorv1.Run_RUNNING {
		t.Errorf("the run is given as %v", got.State)
	}
}
