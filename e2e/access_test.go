package e2e

import (
	"net/http"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

var gatedFlow = chain("gated", `{name: Gate, approval: {message: "Send {input}?"}}`)

// watchError returns how a watch begins, since a stream's refusal comes with its first message.
func watchError(w *workspace, id string) error {
	stream, err := w.Runs.WatchRun(w.ctx, &executorv1.WatchRunRequest{Id: id})
	if err != nil {
		return err
	}
	return errorOf(stream.Recv())
}

func TestACallNeedsAValidKey(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("echo"))
		id := w.run("echo", "x").GetId()
		for key, reason := range map[string]string{"": "KEY_MISSING", "hr_wrong": "KEY_INVALID"} {
			stranger := w.withKey(key)
			refused(t, errorOf(stranger.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "echo"})), codes.Unauthenticated, reason)
			refused(t, errorOf(stranger.Flows.ListFlows(w.ctx, &registryv1.ListFlowsRequest{})), codes.Unauthenticated, reason)
			refused(t, watchError(stranger, id), codes.Unauthenticated, reason)
			stranger.rest(http.MethodPost, "/v1/flows/echo/runs", "{}").expect(t, http.StatusUnauthorized, reason)
			stranger.rest(http.MethodGet, "/v1/runs/"+id+"/events", "").expect(t, http.StatusUnauthorized, reason)
		}
		same(t, "runs", len(w.listRuns()), 1)
	})
}

func TestARevokedKeyStopsWorking(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		viewer := w.as("viewer").via(1)
		same(t, "runs", len(viewer.listRuns()), 0)
		check(t, errorOf(w.Keys.DeleteKey(w.ctx, &registryv1.DeleteKeyRequest{Name: "viewer"})))
		eventually(w.ctx, t, "the key is refused", func() bool {
			return status.Code(errorOf(viewer.Runs.ListRuns(w.ctx, &executorv1.ListRunsRequest{}))) == codes.Unauthenticated
		})
	})
}

func TestRoles(t *testing.T) {
	inBoth(t, func(t *testing.T, admin *workspace) {
		admin.publish(gatedFlow)
		for _, role := range []string{"editor", "approver", "viewer", "caller"} {
			w, run := admin.as(role), admin.run("gated", "x")
			may := func(what string, err error, roles ...string) {
				if !slices.Contains(roles, role) {
					refused(t, err, codes.PermissionDenied, "ROLE_DENIED")
				} else if err != nil {
					t.Errorf("a %s may %s, but got %v", role, what, err)
				}
			}
			may("publish", errorOf(w.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: w.sources(gatedFlow)})), "editor")
			may("read a flow", errorOf(w.Flows.GetFlow(w.ctx, &registryv1.GetFlowRequest{Name: "gated"})), "editor", "viewer")
			may("start a run", errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "gated"})), "editor", "caller")
			may("run a file", errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Source: w.source(gatedFlow)})), "editor")
			may("read a run", errorOf(w.Runs.GetRun(w.ctx, &executorv1.GetRunRequest{Id: run.GetId()})), "editor", "approver", "viewer", "caller")
			may("read a trace", errorOf(w.Runs.ListSteps(w.ctx, &executorv1.ListStepsRequest{Id: run.GetId()})), "editor", "viewer")
			may("approve", errorOf(w.Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: pending(t, run, 1)[0].GetId()})), "approver")
			may("cancel", errorOf(w.Runs.CancelRun(w.ctx, &executorv1.CancelRunRequest{Id: run.GetId()})), "editor", "caller")
			may("make a key", errorOf(w.Keys.CreateKey(w.ctx, &registryv1.CreateKeyRequest{Name: "more", Role: "viewer"})))
		}
		_, err := admin.Workspaces.CreateWorkspace(admin.ctx, &registryv1.CreateWorkspaceRequest{Name: "another"})
		refused(t, err, codes.PermissionDenied, "default")
	})
}

func TestACallerSeesAnswersButNoSteps(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("shout", `{name: Shout, model: {}}`))
		caller := w.as("caller")
		var answer transcript
		for event := range caller.watch(caller.start("shout", "hello there"), "") {
			if answer.add(t, event); event.GetStep() != nil {
				t.Errorf("a caller got %v", event)
			}
		}
		same(t, "answer", answer.text, "HELLO THERE")
	})
}

func TestWorkspacesAreKeptApart(t *testing.T) {
	inBoth(t, func(t *testing.T, ours *workspace) {
		ours.publish(gatedFlow)
		run, file := ours.run("gated", "x"), ours.upload("notes.txt", []byte("ours"))
		id, approval := run.GetId(), pending(t, run, 1)[0].GetId()

		w := ours.platform.workspace(t)
		w.publish(chain("echo"))
		for _, err := range []error{
			errorOf(w.Flows.GetFlow(w.ctx, &registryv1.GetFlowRequest{Name: "gated"})),
			errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "gated"})),
			errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "echo", Files: []string{file.GetId()}})),
			errorOf(w.Runs.GetRun(w.ctx, &executorv1.GetRunRequest{Id: id})),
			errorOf(w.Runs.ListSteps(w.ctx, &executorv1.ListStepsRequest{Id: id})),
			errorOf(w.Runs.RecordRun(w.ctx, &executorv1.RecordRunRequest{Id: id})),
			errorOf(w.Runs.CancelRun(w.ctx, &executorv1.CancelRunRequest{Id: id})),
			errorOf(w.Runs.ForkRun(w.ctx, &executorv1.ForkRunRequest{Id: id, Step: "Gate"})),
			errorOf(w.Approvals.GetApproval(w.ctx, &executorv1.GetApprovalRequest{Id: approval})),
			errorOf(w.Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: approval})),
			errorOf(w.Files.DeleteFile(w.ctx, &executorv1.DeleteFileRequest{Id: file.GetId()})),
			errorOf(w.download(file.GetId())),
			watchError(w, id),
		} {
			refused(t, err, codes.NotFound)
		}
		same(t, "runs", len(w.listRuns()), 0)
		for _, runID := range []string{"", id} {
			list, _ := w.Approvals.ListApprovals(w.ctx, &executorv1.ListApprovalsRequest{RunId: runID})
			same(t, "approvals", len(list.GetApprovals()), 0)
		}
		pending(t, ours.settled(id), 1)

		// The same flow name, session and request id in two workspaces have nothing to do with each other.
		for input, each := range map[string]*workspace{"ours": ours, "theirs": w} {
			each.publish(memoryFlow("memory"))
			req := &executorv1.StartRunRequest{Flow: "memory", InputJson: toJSON(t, input), SessionId: "s", RequestId: "r", Wait: true}
			succeeded(t, each.submit(req), []string{input})
		}
	})
}
