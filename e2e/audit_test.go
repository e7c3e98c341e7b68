package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func (w *workspace) auditLog(req *registryv1.ListAuditEventsRequest) []*registryv1.AuditEvent {
	w.t.Helper()
	page, err := w.Audit.ListAuditEvents(w.ctx, req)
	check(w.t, err)
	return page.GetAuditEvents()
}

func TestTheAuditLog(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		editor, viewer := w.as("editor"), w.as("viewer")
		editor.publishWithSecret("{kind: connection, name: shop, type: http, base_url: 'https://shop.test', secret_env: SECRET}\n---\n"+gatedFlow, "a-hidden-secret")
		check(t, errorOf(editor.Definitions.Publish(w.ctx, &registryv1.PublishRequest{Sources: w.sources(chain("trial")), ValidateOnly: true})))
		id := editor.run("gated", "a-hidden-input").GetId()
		editor.via(1).rest(http.MethodPost, "/v1/runs/"+id+":cancel", "{}", "X-Forwarded-For", "192.0.2.1").expect(t, http.StatusOK)
		claimed := metadata.AppendToOutgoingContext(w.ctx, "headrace-peer", "192.0.2.1:1")
		refused(t, errorOf(editor.Files.DeleteFile(claimed, &executorv1.DeleteFileRequest{Id: "no such/file"})), codes.NotFound)

		var lines []string
		for _, e := range w.auditLog(&registryv1.ListAuditEventsRequest{Actor: "editor"}) {
			lines = append(lines, fmt.Sprint(e.GetRole(), " ", e.GetMethod(), " ", e.GetResources(), " ", e.GetOutcome()))
			mentions(t, e.GetPeer(), "127.0.0.1:")
		}
		same(t, "events", lines, []string{
			"editor FileService.DeleteFile [files/no%20such%2Ffile] NOT_FOUND",
			"editor RunService.CancelRun [runs/" + id + "] OK",
			"editor DefinitionService.Publish [definitions/connection/shop@1 definitions/flow/gated@1] OK",
		})

		const flood = 40
		for i := range flood {
			refused(t, errorOf(viewer.via(i).Runs.CancelRun(w.ctx, &executorv1.CancelRunRequest{Id: id})), codes.PermissionDenied)
		}
		var denials []*registryv1.AuditEvent
		eventually(w.ctx, t, "every denial is counted", func() bool {
			var total int32
			denials = w.auditLog(&registryv1.ListAuditEventsRequest{Outcome: "permission_denied", Actor: "viewer", Resource: "runs"})
			for _, e := range denials {
				total += e.GetCount()
			}
			return total == flood
		})
		if len(denials) > 3 {
			t.Errorf("%d denials made %d events", flood, len(denials))
		}

		all := w.rest(http.MethodGet, "/v1/auditEvents?since=2020-01-01T00:00:00Z", "").expect(t, http.StatusOK, `"role":"viewer"`, "WorkspaceService.CreateWorkspace")
		if strings.Contains(all, "a-hidden") || strings.Contains(all, editor.key) {
			t.Errorf("the log holds a secret or a payload: %s", all)
		}
		w.shell().headrace("audit", "list", "--resource", "keys/viewer", "--since", "1d").expect(t, 0, "CreateKey", "keys/viewer role=viewer")
	})
}

func TestSuspendingAndRecoveringAWorkspace(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		operator := s.shared(t).defaultWorkspace(t)
		name := "w" + strings.ToLower(rand.Text())
		sh := operator.shell()
		w := operator.withKey(strings.TrimSpace(sh.headrace("workspaces", "create", name, "--running", "7").expect(t, 0)))
		sh.headrace("workspaces", "update", name, "--rate", "900").expect(t, 0, "900", " 7 ")
		w.rest(http.MethodGet, "/v1/workspaces/"+name, "").expect(t, http.StatusOK, `"requests_per_second":900`, `"max_running_runs":7`)
		w.rest(http.MethodPatch, "/v1/workspaces/"+name, `{"limits": {"max_running_runs": 0}}`).expect(t, http.StatusForbidden)
		w.shell().headrace("keys", "create", "brief", "--expires", "2d").expect(t, 0, "hr_")

		becomes := func(w *workspace, code codes.Code) {
			eventually(w.ctx, t, "the key gets "+code.String(), func() bool {
				return status.Code(errorOf(w.Runs.ListRuns(w.ctx, &executorv1.ListRunsRequest{}))) == code
			})
		}
		sh.headrace("workspaces", "suspend", name).expect(t, 0, "suspended")
		becomes(w, codes.PermissionDenied)
		sh.headrace("workspaces", "resume", name).expect(t, 0, "active")
		becomes(w, codes.OK)

		heir := operator.withKey(strings.TrimSpace(sh.headrace("workspaces", "issue-key", name).expect(t, 0)))
		becomes(w, codes.Unauthenticated)
		heir.shell().headrace("audit", "list").expect(t, 0, "default/admin", "IssueAdminKey", "suspended=true")
	})
}

func TestRevocationEndsAnOpenStream(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(gatedFlow)
		id, viewer := w.run("gated", "x").GetId(), w.as("viewer")
		stream, err := viewer.Runs.WatchRun(w.ctx, &executorv1.WatchRunRequest{Id: id})
		check(t, err)
		check(t, errorOf(stream.Recv()))
		check(t, errorOf(w.Keys.DeleteKey(w.ctx, &registryv1.DeleteKeyRequest{Name: "viewer"})))
		for err == nil {
			_, err = stream.Recv()
		}
		refused(t, err, codes.Unauthenticated, "KEY_INVALID")
	})
}

func TestRotatingTheKeyFileBesideARunningServer(t *testing.T) {
	t.Parallel()
	p := embedded.own(t)
	w := p.workspace(t)
	w.publish(chain("shout", `{name: Shout, model: {}}`))
	local := localShell(t, "HEADRACE_DATA_DIR="+p.dir+"/data")
	local.headrace("encryption", "rotate").expect(t, 0, "anew: 1", "may go")
	// The server has not used the secret before, so no cache holds it.
	succeeded(t, w.run("shout", "hello"), "HELLO")
	p.defaultWorkspace(t).shell().headrace("encryption", "rotate").expect(t, 0, "anew: 1", "may go")

	check(t, os.Remove(p.dir+"/data/encryption.key.previous"))
	p.crash(t)
	succeeded(t, w.run("shout", "again"), "AGAIN")
	local.headrace("encryption", "status").expect(t, 0, "the only key")
}
