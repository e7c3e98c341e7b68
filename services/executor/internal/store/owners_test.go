package store_test

import (
	"slices"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

func idsOf(runs []*store.Run) (ids []string) {
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return slices.Sorted(slices.Values(ids))
}

func testWorkspacesInTurn(f *fixture) {
	ctx := f.t.Context()
	newer, older, other := f.queued("a", 2), f.queued("a", 1), f.queued("c", 3)
	f.queued("b", time.Now().Add(time.Hour).UnixMicro())
	f.is("the first workspace", must(f.NextWorkspace(ctx, "")), "a")
	f.is("its claim", idsOf(must(f.Claim(ctx, "one", "a", 1))), []string{older})
	f.is("the next with a run that is due", must(f.NextWorkspace(ctx, "a")), "c")
	f.is("its claim", idsOf(must(f.Claim(ctx, "one", "c", 9))), []string{other})
	f.is("after the last", errorOf(f.NextWorkspace(ctx, "c")), sqldb.ErrNoRows)
	f.is("the second turn", idsOf(must(f.Claim(ctx, "two", "a", 9))), []string{newer})
	f.is("claims before the time", len(must(f.Claim(ctx, "two", "b", 9))), 0)
}

func testNewerEngine(f *fixture) {
	ctx, id := f.t.Context(), f.queued("w", 1)
	must(f.db.Exec(ctx, `UPDATE runs SET engine = $1`, engine.Version+1))
	f.is("what is due", errorOf(f.NextDue(ctx, store.Ever)), sqldb.ErrNoRows)
	f.is("whose turn it is", errorOf(f.NextWorkspace(ctx, "")), sqldb.ErrNoRows)
	f.is("claims", len(must(f.Claim(ctx, "one", "w", 9)))+len(must(f.ClaimRun(ctx, "one", id))), 0)
	must(f.db.Exec(ctx, `UPDATE runs SET engine = $1`, engine.Version-1))
	f.is("an older engine's run", idsOf(must(f.ClaimRun(ctx, "one", id))), []string{id})
}

func testSweep(f *fixture) {
	ctx, run := f.t.Context(), f.owned()
	f.is("swept under a lease", must(f.Sweep(ctx)), int64(0))
	f.is("claimed under a lease", len(must(f.ClaimRun(ctx, "two", run.ID))), 0)
	f.is("a last renewal", must(f.Heartbeat(ctx, "one", -time.Second)), true)
	f.is("a renewal too late", must(f.Heartbeat(ctx, "one", time.Hour)), false)
	f.is("swept", must(f.Sweep(ctx)), int64(1))
	f.commitOne("the old owner's commit", appending(run, 2, "late"), store.ErrStale)
	f.stands(run, "QUEUED owner= [first] pending=0")
}
