package e2e

import (
	"net/http"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func (w *workspace) approval(id string) *executorv1.Approval {
	w.t.Helper()
	approval, err := w.Approvals.GetApproval(w.ctx, &executorv1.GetApprovalRequest{Id: id})
	check(w.t, err)
	return approval
}

// verdictFlow says how its one approval ended.
func verdictFlow(settings string) string {
	return chain("verdict", `{name: Gate, approval: {`+settings+`}}`,
		`{name: Sent, transform: {value: {sent: "{Gate.note}", by: "{Gate.approver}", data: "{Gate.data}"}}}`,
		`{name: Held, transform: {value: {held: "{Gate.note}", by: "{Gate.approver}"}}}`) + `
edges:
  - {from: Start, to: Gate}
  - {from: Gate, port: approve, to: Sent}
  - {from: Gate, port: reject, to: Held}
  - {from: Sent, to: Out}
  - {from: Held, to: Out}
`
}

func TestTwoApprovalsAtOnceFinishTheRun(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("both", `{name: Legal, approval: {}}`, `{name: Finance, approval: {}}`, `{name: Send, http: {url: "BASE/echo/{input}"}}`,
			`{name: Notes, transform: {value: ["{Legal.note}", "{Finance.note}"]}}`) + `
edges:
  - {from: Start, to: Legal}
  - {from: Start, to: Finance}
  - {from: Legal, to: Send}
  - {from: Finance, to: Send}
  - {from: Send, to: Notes}
  - {from: Notes, to: Out}
`)
		const rounds = 100
		for round := range rounds {
			run := w.via(round).run("both", round)
			approvals := pending(t, run, 2)
			atOnce(t, 2, func(i int) error {
				return errorOf(w.via(i).Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: approvals[i].GetId(), Note: approvals[i].GetNode()}))
			})
			succeeded(t, w.settled(run.GetId()), []string{"Legal", "Finance"})
		}
		same(t, "calls after the join", len(w.server.Hits()), rounds)
	})
}

func TestASecondDecisionChangesNothing(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(verdictFlow(""))
		approver, run := w.as("approver"), w.run("verdict", "x")
		id := pending(t, run, 1)[0].GetId()
		approver.rest(http.MethodPost, "/v1/approvals/"+id+":reject", `{"note": "too rude"}`).expect(t, http.StatusOK, "REJECTED")
		again := &executorv1.DecideRequest{Id: id, Note: "second thoughts"}
		refused(t, errorOf(w.via(1).Approvals.Approve(w.ctx, again)), codes.FailedPrecondition, "ALREADY_DECIDED")
		succeeded(t, w.ended(run.GetId()), map[string]string{"held": "too rude", "by": "approver"})
		refused(t, errorOf(w.Approvals.Reject(w.ctx, again)), codes.FailedPrecondition, "ALREADY_DECIDED")

		decided := w.approval(id)
		same(t, "the approval", []string{decided.GetState().String(), decided.GetNote(), decided.GetApprover()}, []string{"REJECTED", "too rude", "approver"})
	})
}

func TestOneOfTwoRivalDecisionsStands(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(verdictFlow(""))
		for range 20 {
			run := w.run("verdict", "x")
			req := &executorv1.DecideRequest{Id: pending(t, run, 1)[0].GetId()}
			errs := make([]error, 2)
			atOnce(t, 2, func(i int) error {
				if i == 0 {
					_, errs[i] = w.via(i).Approvals.Approve(w.ctx, req)
				} else {
					_, errs[i] = w.via(i).Approvals.Reject(w.ctx, req)
				}
				return nil
			})
			winner := slices.Index(errs, nil)
			if winner < 0 {
				t.Fatalf("both were refused: %v", errs)
			}
			refused(t, errs[1-winner], codes.FailedPrecondition, "ALREADY_DECIDED")
			mentions(t, w.ended(run.GetId()).GetOutputJson(), []string{"sent", "held"}[winner])
		}
	})
}

func TestAFormMustBeFilled(t *testing.T) {
	const form = `{"type":"object","required":["amount"],"properties":{"amount":{"type":"integer","minimum":1}}}`
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(verdictFlow(`message: "Refund {input}?", form: ` + form))
		approver, run := w.as("approver"), w.run("verdict", "order 7")
		list, err := approver.Approvals.ListApprovals(w.ctx, &executorv1.ListApprovalsRequest{})
		check(t, err)
		if len(list.GetApprovals()) != 1 {
			t.Fatalf("got %v, want one approval", list)
		}
		asked := list.GetApprovals()[0]
		same(t, "message", asked.GetMessage(), "Refund order 7?")
		sameJSON(t, "form", asked.GetFormJson(), form)

		for _, data := range []string{"", `{}`, `{"amount": 0}`, `{"amount": "ten"}`} {
			refused(t, errorOf(approver.Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: asked.GetId(), DataJson: data})), codes.InvalidArgument)
		}
		pending(t, w.settled(run.GetId()), 1)
		approver.rest(http.MethodPost, "/v1/approvals/"+asked.GetId()+":approve", `{"note": "fine", "data": {"amount": 9007199254740993}}`).expect(t, http.StatusOK)
		succeeded(t, w.ended(run.GetId()), map[string]any{"sent": "fine", "by": "approver", "data": map[string]int64{"amount": 9007199254740993}})
	})
}

func TestAnApprovalExpires(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(verdictFlow("expires_after: 200ms"))
		run := w.start("verdict", "x")
		var id string
		var states []executorv1.Approval_State
		for event := range w.watch(run, "") {
			if approval := event.GetApproval(); approval != nil {
				id, states = approval.GetId(), append(states, approval.GetState())
			}
		}
		same(t, "states", states, []executorv1.Approval_State{executorv1.Approval_PENDING, executorv1.Approval_EXPIRED})
		mentions(t, w.settled(run).GetOutputJson(), `"held"`, `"by":null`)
		refused(t, errorOf(w.Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: id})), codes.FailedPrecondition, "ALREADY_DECIDED")
	})
}
