package store_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

var suite = map[string]func(*fixture){
	"appends follow the last replacement":    testAppends,
	"a large value is stored once":           testLargeValueOnce,
	"a deletion spares what others hold":     testDeletion,
	"retention takes only ended runs":        testRetention,
	"leftovers go after a day":               testLeftovers,
	"a backup holds the trash back":          testTrashWaits,
	"a stuck blob holds up no other":         testStuckTrash,
	"a receipt outlasts its run":             testReceipts,
	"an overlapping tick is skipped":         testOverlap,
	"a callback is part of its commit":       testCallbackRows,
	"a stale epoch writes nothing":           testStaleEpoch,
	"marks":                                  testMarks,
	"a commit made twice is made once":       testCommitTwice,
	"a refusal spares its neighbours":        testNeighbours,
	"a park is refused after a signal":       testParkAfterSignal,
	"workspaces are claimed in turn":         testWorkspacesInTurn,
	"filters combine":                        testFilters,
	"timers do not hide a later workspace":   testWorkspaceBehindTimers,
	"a file has a limit, whoever saves it":   testFileLimit,
	"a newer engine's run is left alone":     testNewerEngine,
	"only a lost lease gives runs up":        testSweep,
	"another workspace cannot signal or see": testOtherWorkspace,
}

func TestSQLite(t *testing.T) {
	runSuite(t, func(t *testing.T) (sqldb.DB, error) {
		return sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
	})
}

func TestPostgres(t *testing.T) {
	server := testenv.Postgres(t)
	runSuite(t, func(t *testing.T) (sqldb.DB, error) { return sqldb.OpenPostgres(t.Context(), server.NewDatabase(t)) })
}

func runSuite(t *testing.T, open func(*testing.T) (sqldb.DB, error)) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			db := must(open(t))
			defer db.Close()
			f := &fixture{must(store.Open(t.Context(), db, must(blob.NewDisk(t.TempDir())), limits.Default())), t, db}
			f.is("joining", errors.Join(f.Join(t.Context(), "one", time.Hour), f.Join(t.Context(), "two", time.Hour)), nil)
			test(f)
		})
	}
}

// fixture is a store in which the executors "one" and "two" hold leases.
type fixture struct {
	*store.Store
	t  *testing.T
	db sqldb.DB
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }

func (f *fixture) is(what string, got, want any) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// commit returns the result of each commit, in the order given.
func (f *fixture) commit(commits ...*store.Commit) (results []error) {
	f.t.Helper()
	f.is("the batch", f.Commit(f.t.Context(), append([]*store.Commit{}, commits...)), nil)
	for _, c := range commits {
		results = append(results, c.Err)
	}
	return results
}

func (f *fixture) commitOne(what string, c *store.Commit, want error) {
	f.t.Helper()
	f.is(what, f.commit(c)[0], want)
}

// inserting is the first commit of a run of "one".
func inserting(requestID string) *store.Commit {
	c := appending(&store.Run{
		ID: store.NewID(), Workspace: "w", RequestID: requestID, Spec: &journal.Spec{}, Owner: "one", Epoch: 1,
		Status: store.Status{State: executorv1.Run_RUNNING},
	}, 1, "first")
	c.New = true
	return c
}

func (f *fixture) owned() *store.Run {
	c := inserting("")
	f.commitOne("a new run", c, nil)
	return c.Run
}

// queued inserts a run that has been due since a time.
func (f *fixture) queued(workspace string, since int64) string {
	run := &store.Run{ID: store.NewID(), Workspace: workspace, Spec: &journal.Spec{}, Status: store.Status{State: executorv1.Run_QUEUED, DueAt: since}}
	f.commitOne("a queued run", &store.Commit{Run: run, New: true}, nil)
	return run.ID
}

func appending(run *store.Run, number int64, step string) *store.Commit {
	return &store.Commit{Run: run, Events: []*journal.Event{{Step: step}}, Last: number}
}

func releasing(c *store.Commit, state executorv1.Run_State) *store.Commit {
	c.Release = &store.Status{State: state}
	return c
}

func approvalID(run *store.Run, number int64) string { return fmt.Sprintf("%s-%d", run.ID, number) }

func asking(run *store.Run, number int64) *store.Commit {
	c := appending(run, number, "ask")
	c.Events[0].Event = &journal.Event_WaitStarted{WaitStarted: &journal.WaitStarted{Approval: &executorv1.Approval{Id: approvalID(run, number)}}}
	return c
}

func (f *fixture) approve(workspace, id string) error {
	return f.Decide(f.t.Context(), workspace, &journal.Decision{ApprovalId: id, State: executorv1.Approval_APPROVED})
}

// stands checks all that is stored of a run.
func (f *fixture) stands(run *store.Run, want string) {
	f.t.Helper()
	ctx := f.t.Context()
	var steps []string
	for _, event := range must(f.History(ctx, run.ID)) {
		steps = append(steps, event.GetStep())
	}
	row := must(f.Run(ctx, run.Workspace, run.ID))
	f.is("the run", fmt.Sprintf("%v owner=%s %v pending=%d", row.State, row.Owner, steps, len(must(f.Pending(ctx, run.Workspace, run.ID, "", 10)))), want)
}

func TestALeaseIsRenewedWhileEveryConnectionIsBusy(t *testing.T) {
	db := must(sqldb.OpenPostgres(t.Context(), testenv.Postgres(t).NewDatabase(t)+"&pool_max_conns=1"))
	defer db.Close()
	f := &fixture{must(store.Open(t.Context(), db, must(blob.NewDisk(t.TempDir())), limits.Default())), t, db}
	f.is("joining", f.Join(t.Context(), "one", time.Hour), nil)
	f.is("the transaction that holds the pool", db.Tx(t.Context(), func(sqldb.Querier) error {
		f.is("the renewal", must(f.Heartbeat(t.Context(), "one", time.Hour)), true)
		return nil
	}), nil)
}
