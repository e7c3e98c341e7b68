package store_test

import (
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// takeOver gives a run to "two".
func (f *fixture) takeOver(run *store.Run) *store.Run {
	f.is("abandoning", f.Abandon(f.t.Context(), run, 0), nil)
	return must(f.ClaimRun(f.t.Context(), "two", run.ID))[0]
}

func testStaleEpoch(f *fixture) {
	old := f.owned()
	taken := f.takeOver(old)
	f.commitOne("the old owner's commit", releasing(asking(old, 2), executorv1.Run_FAILED), store.ErrStale)
	f.stands(old, "RUNNING owner=two [first] pending=0")
	f.commitOne("the new owner's commit", appending(taken, 2, "new"), nil)
	f.commitOne("the old owner's, with the same number", appending(old, 2, "old"), store.ErrStale)
	f.is("the old owner abandoning it", f.Abandon(f.t.Context(), old, 0), nil)
	f.stands(old, "RUNNING owner=two [first new] pending=0")
}

func testCommitTwice(f *fixture) {
	first := inserting("request")
	run := first.Run
	park := releasing(appending(run, 3, "park"), executorv1.Run_WAITING)
	for _, c := range []*store.Commit{first, asking(run, 2), park} {
		f.commitOne("the first try", c, nil)
		f.commitOne("the second try", c, nil)
	}
	f.stands(run, "WAITING owner= [first ask park] pending=1")

	f.is("approving", f.approve("w", approvalID(run, 2)), nil)
	must(f.ClaimRun(f.t.Context(), "two", run.ID))
	f.commitOne("a try after the run has moved on", park, nil)
	f.stands(run, "RUNNING owner=two [first ask park] pending=0")
}

func testNeighbours(f *fixture) {
	f.commitOne("the first of a request", inserting("request"), nil)
	before, stale, signalled, after := f.owned(), f.owned(), f.owned(), f.owned()
	f.takeOver(stale)
	f.is("cancelling", f.Cancel(f.t.Context(), "w", signalled.ID), nil)
	f.is("the results", f.commit(
		appending(before, 2, "a"), appending(stale, 2, "a"), inserting("request"),
		releasing(appending(signalled, 2, "a"), executorv1.Run_WAITING), appending(after, 2, "a"),
	), []error{nil, store.ErrStale, store.ErrDuplicate, store.ErrSignalled, nil})

	// Text that is not UTF-8 cannot be encoded, which fails the whole transaction.
	results := f.commit(appending(before, 3, "b"), appending(signalled, 2, "\xff"), appending(after, 3, "b"))
	f.is("which failed", []bool{results[0] != nil, results[1] != nil, results[2] != nil}, []bool{false, true, false})
	f.stands(before, "RUNNING owner=one [first a b] pending=0")
	f.stands(after, "RUNNING owner=one [first a b] pending=0")
	f.stands(signalled, "RUNNING owner=one [first] pending=0")
}

func testParkAfterSignal(f *fixture) {
	run := f.owned()
	f.commitOne("asking", asking(run, 2), nil)
	f.is("approving", f.approve("w", approvalID(run, 2)), nil)
	f.is("approving again", fault.Reason(f.approve("w", approvalID(run, 2))), "ALREADY_DECIDED")
	park := releasing(asking(run, 3), executorv1.Run_WAITING)
	f.commitOne("a park that missed the decision", park, store.ErrSignalled)
	f.stands(run, "RUNNING owner=one [first ask] pending=0")

	inbox := must(f.Inbox(f.t.Context(), run.ID, 0))
	f.is("signals and decisions", []int{int(inbox.SignalSeq), len(inbox.Decisions)}, []int{1, 1})
	park.SignalSeq = inbox.SignalSeq
	f.commitOne("a park that has seen it", park, nil)
	f.stands(run, "WAITING owner= [first ask ask] pending=1")

	ending := f.owned()
	f.is("cancelling", f.Cancel(f.t.Context(), "w", ending.ID), nil)
	f.commitOne("an end after a signal", releasing(appending(ending, 2, "end"), executorv1.Run_SUCCEEDED), nil)
	f.stands(ending, "SUCCEEDED owner= [first end] pending=0")
}

func testOtherWorkspace(f *fixture) {
	ctx, run := f.t.Context(), f.owned()
	f.commitOne("asking", asking(run, 2), nil)
	f.is("approving", fault.Reason(f.approve("other", approvalID(run, 2))), "APPROVAL_NOT_FOUND")
	f.is("reading", fault.Reason(errorOf(f.Run(ctx, "other", run.ID))), "RUN_NOT_FOUND")
	f.is("cancelling", f.Cancel(ctx, "other", run.ID), nil)
	f.is("the inbox", must(f.Inbox(ctx, run.ID, 0)), store.Inbox{})
	f.is("its approvals", len(must(f.Pending(ctx, "other", run.ID, "", 10))), 0)
}
