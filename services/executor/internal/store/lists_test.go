package store_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

func testFilters(f *fixture) {
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"", "a", "b"}
	name := func() string { return names[random.IntN(len(names))] }
	states := []executorv1.Run_State{0, executorv1.Run_SUCCEEDED, executorv1.Run_FAILED}
	var commits []*store.Commit
	for range 100 {
		c := givenUp(states[1+random.IntN(2)])
		c.Run.Flow, c.Run.SessionID, c.Run.Trigger = name(), name(), name()
		commits = append(commits, c)
	}
	f.commit(commits...)
	slices.SortFunc(commits, func(a, b *store.Commit) int { return strings.Compare(a.Run.ID, b.Run.ID) })
	for range 200 {
		filter := &executorv1.ListRunsRequest{Flow: name(), SessionId: name(), Trigger: name(), State: states[random.IntN(3)]}
		var got, want []string
		before := commits[random.IntN(len(commits))].Run.ID
		for _, c := range slices.Backward(commits) {
			if r := c.Run; r.ID < before && strings.HasSuffix(r.Flow, filter.GetFlow()) && strings.HasSuffix(r.SessionID, filter.GetSessionId()) &&
				strings.HasSuffix(r.Trigger, filter.GetTrigger()) && (filter.GetState() == 0 || filter.GetState() == c.Release.State) {
				want = append(want, r.ID)
			}
		}
		for _, run := range must(f.Runs(f.t.Context(), "w", filter, before, 100)) {
			got = append(got, run.ID)
		}
		f.is(filter.String(), got, want)
	}
}

func testWorkspaceBehindTimers(f *fixture) {
	later := time.Now().Add(time.Hour).UnixMicro()
	for _, workspace := range []string{"a", "b", "c", "d", "e"} {
		f.queued(workspace, later)
	}
	f.queued("c", 1)
	f.queued("d", 1)
	f.is("the first with a due run", must(f.NextWorkspace(f.t.Context(), "")), "c")
	f.is("the next", must(f.NextWorkspace(f.t.Context(), "c")), "d")
	_, err := f.NextWorkspace(f.t.Context(), "d")
	f.is("after the last", err, sqldb.ErrNoRows)
}

func testFileLimit(f *fixture) {
	small := must(store.Open(f.t.Context(), f.db, must(blob.NewDisk(f.t.TempDir())), limits.Limits{FileBytes: 4}))
	must(small.SaveFile(store.WithRun(f.inWorkspace(), "run"), "a.png", "image/png", strings.NewReader("1234")))
	_, err := small.SaveFile(store.WithRun(f.inWorkspace(), "run"), "b.png", "image/png", strings.NewReader("12345"))
	f.is("a byte too many", fault.Reason(err), "FILE_TOO_LARGE")
	f.is("files", f.rows("files"), int64(1))
}
