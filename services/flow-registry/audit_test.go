package registry_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/vault"
)

func at(second int64) *timestamppb.Timestamp { return &timestamppb.Timestamp{Seconds: second} }

func event(id string, second int64, method string, resources ...string) *registryv1.AuditEvent {
	return &registryv1.AuditEvent{
		Id: id, CreateTime: at(second), Workspace: auth.DefaultWorkspace, Actor: "by-" + id, Method: method, Resources: resources, Outcome: "OK", Count: 1,
	}
}

// audited gives the id and count of each event that matches, which it reads two at a time.
func (r *replica) audited(req *registryv1.ListAuditEventsRequest) string {
	var found []string
	for req.PageSize = 2; ; {
		page := must(r.Audit.ListAuditEvents(r.ctx, req))(r.t)
		for _, e := range page.GetAuditEvents() {
			found = append(found, fmt.Sprint(e.GetId(), e.GetCount()))
		}
		if req.PageToken = page.GetNextPageToken(); req.GetPageToken() == "" {
			return strings.Join(found, " ")
		}
	}
}

func testAuditLog(t *testing.T, db sqldb.DB) {
	type match = registryv1.ListAuditEventsRequest
	r := start(t, db)
	acme := connect(t, r.service, "acme", must(r.Workspaces.CreateWorkspace(r.ctx, &registryv1.CreateWorkspaceRequest{Name: "acme"}))(t).GetSecret())
	must(r.RecordAudit(r.ctx, &registryv1.RecordAuditRequest{Events: []*registryv1.AuditEvent{
		event("a", 1, "KeyService.CreateKey", "keys/ci"), event("b", 2, "KeyService.DeleteKey", "keys/ci2"),
		event("c", 2, "DefinitionService.Publish", "definitions/flow/x@1", "definitions/flow/y@4"),
		event("d", 2, "WorkspaceService.IssueAdminKey", "workspaces/acme"), event("e", 3, "WorkspaceService.UpdateWorkspace", "workspaces/none"),
	}}))(t)
	for range 2 {
		// A denial with the id of a change must not touch that.
		must(r.RecordDenials(r.ctx, &registryv1.RecordAuditRequest{Events: []*registryv1.AuditEvent{event("f", 4, "S.M"), event("g", 5, "S.M"), event("a", 6, "S.M")}}))(t)
	}
	for req, want := range map[*match]string{
		{}: "g2 f2 e1 d1 c1 b1 a1", {Actor: "by-b"}: "b1", {Outcome: "PERMISSION_DENIED"}: "g2 f2", {Since: at(2), Until: at(3)}: "d1 c1 b1",
		{Method: "CreateKey"}: "a1", {Method: "KeyService.DeleteKey"}: "b1", {Method: "Create"}: "", {Workspace: "acme"}: "d1",
		{Resource: "keys"}: "b1 a1", {Resource: "keys/ci"}: "a1", {Resource: "definitions/flow/y"}: "c1", {Resource: "%"}: "",
	} {
		equal(t, req.String(), r.audited(req), want)
	}
	equal(t, "the other workspace's log", acme.audited(&match{}), "d1")
	wantFault(t, errOf(acme.Audit.ListAuditEvents(r.ctx, &match{Workspace: auth.DefaultWorkspace})), "WORKSPACE_NOT_FOUND", "default")
	wantFault(t, errOf(r.Audit.ListAuditEvents(r.ctx, &match{Outcome: "NOT_FUOND"})), "INVALID_REQUEST", "NOT_FOUND")
	wantFault(t, errOf(r.Audit.ListAuditEvents(r.ctx, &match{PageToken: rpc.Token("x")})), "INVALID_REQUEST", "page_token")

	ring := must(vault.NewRing(func() ([][]byte, error) { return [][]byte{encryptionKey}, nil }))(t)
	equal(t, "pruning", must(store.Open(r.ctx, db, ring))(t).PruneAudit(r.ctx, time.Unix(2, 0), 1), nil)
	equal(t, "what is left", r.audited(&match{}), "g2 e1 d1 c1 b1")
}

func testExpiryAndSuspension(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	create := func(name string, from time.Duration) (*registryv1.Key, error) {
		return r.CreateKey(r.ctx, &registryv1.CreateKeyRequest{Name: name, Role: auth.Admin, ExpireTime: timestamppb.New(time.Now().Add(from))})
	}
	wantFault(t, errOf(create("late", -time.Hour)), "INVALID_REQUEST", "expire_time")
	secret := must(create("brief", time.Hour))(t).GetSecret()
	equal(t, "before its time", must(r.whose(secret))(t), "default brief admin")
	must(r.createKey("boss", auth.Admin))(t)
	wantFault(t, errOf(r.DeleteKey(r.ctx, &registryv1.DeleteKeyRequest{Name: "boss"})), "LAST_ADMIN_KEY", "does not expire")
	must(db.Exec(r.ctx, "UPDATE registry_keys SET expire_time = 1 WHERE name = 'brief'"))(t)
	wantFault(t, errOf(r.whose(secret)), "KEY_EXPIRED", "1970")
	wantFault(t, errOf(r.GetIdentity(r.ctx, &registryv1.GetIdentityRequest{Name: "brief", AuthorRole: auth.Admin})), "IDENTITY_DENIED", "expired")

	limits := &registryv1.WorkspaceLimits{RequestsPerSecond: 5, MaxQueuedRuns: 6}
	secret = must(r.Workspaces.CreateWorkspace(r.ctx, &registryv1.CreateWorkspaceRequest{Name: "acme", Limits: limits}))(t).GetSecret()
	update := func(req *registryv1.UpdateWorkspaceRequest) error {
		return errOf(r.Workspaces.UpdateWorkspace(r.ctx, req))
	}
	equal(t, "updating", update(&registryv1.UpdateWorkspaceRequest{Name: "acme", Limits: &registryv1.UpdateWorkspaceRequest_Limits{RequestsPerSecond: new(int32(0))}}), nil)
	limits = must(r.Authenticate(r.ctx, &registryv1.AuthenticateRequest{Secret: secret}))(t).GetLimits()
	equal(t, "limits", [2]int32{limits.GetRequestsPerSecond(), limits.GetMaxQueuedRuns()}, [2]int32{0, 6})
	equal(t, "suspending", update(&registryv1.UpdateWorkspaceRequest{Name: "acme", Suspended: new(true)}), nil)
	wantFault(t, errOf(r.whose(secret)), "WORKSPACE_SUSPENDED", "acme")
	wantFault(t, update(&registryv1.UpdateWorkspaceRequest{Name: auth.DefaultWorkspace, Suspended: new(true)}), "DEFAULT_WORKSPACE", "resume")
	wantFault(t, update(&registryv1.UpdateWorkspaceRequest{Name: "none"}), "WORKSPACE_NOT_FOUND", "none")

	must(r.createKey("reader", auth.Viewer))(t)
	wantFault(t, errOf(r.Workspaces.IssueAdminKey(r.ctx, &registryv1.IssueAdminKeyRequest{Name: auth.DefaultWorkspace, KeyName: "reader"})), "KEY_EXISTS", "viewer")
	wantFault(t, errOf(r.Workspaces.IssueAdminKey(r.ctx, &registryv1.IssueAdminKeyRequest{Name: "none"})), "WORKSPACE_NOT_FOUND", "none")
}
