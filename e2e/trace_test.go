package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// traced checks each step's state, attempts, input and output.
func (w *workspace) traced(id string, want map[string]string) {
	w.t.Helper()
	got := map[string]string{}
	for id, step := range w.steps(id) {
		got[id] = fmt.Sprintf("%v %d %s>%s", step.GetState(), step.GetAttempts(), step.GetInputJson(), step.GetOutputJson())
	}
	same(w.t, "the trace", got, want)
}

func TestTheTrace(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		run := w.try("x", `{name: Ask, model: {}, max_retries: 2, retry_interval: 1ms}`,
			`{name: Lost, http: {url: BASE/missing}, max_retries: 1, retry_interval: 0s, on_error: skip}`, `{name: Gate, approval: {}}`)
		want := map[string]string{
			"Start": `SUCCEEDED 1 "x">"x"`, "Ask": `SUCCEEDED 2 "x">"draft"`, "Lost": `HANDLED 2 "draft">"draft"`, "Gate": `WAITING 1 "draft">`,
		}
		w.traced(run.GetId(), want)
		w.approve(pending(t, run, 1)[0].GetId())
		succeeded(t, w.ended(run.GetId()), "draft")
		want["Gate"], want["Out"] = `SUCCEEDED 1 "draft">"draft"`, `SUCCEEDED 1 "draft">"draft"`
		w.via(1).traced(run.GetId(), want)

		steps := w.steps(run.GetId())
		same(t, "errors", []string{steps["Ask"].GetError().GetReason(), steps["Lost"].GetError().GetReason()}, []string{"", "HTTP_ERROR"})
		same(t, "ports", steps["Gate"].GetPorts(), []string{"approve"})
		same(t, "tokens", steps["Ask"].GetUsage().GetOutputTokens(), scripted.CompletionTokens)
	}, scripted.Entry{Status: http.StatusBadRequest}, scripted.Entry{Text: "draft"})
}

func TestAFailedSiblingLeavesNoApprovalPending(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(`
name: siblings
nodes:
  - {name: Start, start: {}}
  - {name: Each, loop: {}}
  - {name: Gate, approval: {}}
  - {name: Call, http: {url: BASE/missing}}
  - {name: Out, output: {}}
edges:
  - {from: Start, to: Each}
  - {from: Each, port: item, to: Gate}
  - {from: Gate, to: Each}
  - {from: Each, port: done, to: Out}
  - {from: Start, to: Call}
  - {from: Call, to: Out}
`)
		release := w.server.HoldHit(0)
		id := w.start("siblings", []int{1, 2})
		var asked []*executorv1.Approval
		listed := func() int {
			page, err := w.Approvals.ListApprovals(w.ctx, &executorv1.ListApprovalsRequest{})
			check(t, err)
			asked = append(asked, page.GetApprovals()...)
			return len(page.GetApprovals())
		}
		eventually(w.ctx, t, "both items ask", func() bool { return listed() == 2 })
		release()
		run := w.ended(id)
		failed(t, run, "HTTP_ERROR")
		same(t, "pending approvals", listed()+len(run.GetApprovals()), 0)
		refused(t, errorOf(w.via(1).Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: asked[0].GetId()})), codes.FailedPrecondition, "withdrawn")
		w.traced(id, map[string]string{
			"Start": "SUCCEEDED 1 [1,2]>[1,2]", "Call": "FAILED 1 [1,2]>", "Each": "CANCELLED 1 [1,2]>", "Each/0/Gate": "CANCELLED 1 1>", "Each/1/Gate": "CANCELLED 1 2>",
		})
	})
}
