package e2e

import (
	"fmt"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func askForEach() string {
	return chain("asks", `{name: Each, loop: {}}`, `{name: Ask, approval: {expires_after: 1h}}`, `{name: Send, http: {url: "BASE/echo/{Each.item}"}}`,
		`{name: Note, transform: {value: "{Each.item} {Ask.note}"}}`) + `
edges: [{from: Start, to: Each}, {from: Each, port: item, to: Ask}, {from: Ask, to: Send}, {from: Send, to: Note}, {from: Note, to: Each}, {from: Each, port: done, to: Out}]
`
}

func TestARunOutlivesTheExecutorWithWhichItRests(t *testing.T) {
	p := cluster.own(t)
	w := p.workspace(t)
	w.publish(askForEach())
	run := w.run("asks", make([]int, 60))
	// Each decision comes to one replica while the other, which had the run last, is dead.
	for i, approval := range pending(t, run, 60)[:4] {
		replica := w.via(i)
		replica.approve(approval.GetId())
		pending(t, replica.settled(run.GetId()), 59-i)
		check(t, p.replica(i+1).Revive(w.ctx))
		p.replica(i).Executor.Kill()
	}
	same(t, "calls", len(w.server.Hits()), 4)
}

// The journal is long enough for the run to rest in an executor's memory, and decisions come to each replica.
func TestALongRunGoesOnRightlyWhoeverWakesIt(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(askForEach())
		const count = 60
		var items []int
		var want []string
		for i := range count {
			items, want = append(items, i), append(want, fmt.Sprint(i, " note ", i))
		}
		run := w.run("asks", items)
		for i, approval := range pending(t, run, count) {
			replica := w.via(i / 4)
			check(t, errorOf(replica.Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: approval.GetId(), Note: fmt.Sprint("note ", i)})))
			if run = replica.settled(run.GetId()); i == count-1 {
				break
			}
			pending(t, run, count-i-1)
			// A listing that was kept must follow the run.
			page, err := w.Runs.ListSteps(w.ctx, &executorv1.ListStepsRequest{Id: run.GetId(), Step: approval.GetStep()})
			check(t, err)
			step := page.GetSteps()[0]
			same(t, "the decided step", []string{step.GetState().String(), step.GetInputJson()}, []string{"SUCCEEDED", fmt.Sprint(i)})
		}
		succeeded(t, run, want)
		same(t, "calls", len(w.server.Hits()), count)

		for _, omit := range []bool{false, true} {
			req, listed := &executorv1.ListStepsRequest{Id: run.GetId(), PageSize: 25, OmitValues: omit}, map[string]bool{}
			for more := true; more; more = req.GetPageToken() != "" {
				page, err := w.Runs.ListSteps(w.ctx, req)
				check(t, err)
				for _, step := range page.GetSteps() {
					listed[step.GetId()] = true
					same(t, step.GetId(), []any{step.GetState(), step.GetOutputJson() == ""}, []any{executorv1.Step_SUCCEEDED, omit})
				}
				req.PageToken = page.GetNextPageToken()
			}
			same(t, "steps", len(listed), 3*count+3)
		}
	})
}
