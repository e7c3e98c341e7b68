package registry_test

import (
	"slices"
	"sync"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func (r *replica) whose(secret string) (string, error) {
	key, err := r.Authenticate(r.ctx, &registryv1.AuthenticateRequest{Secret: secret})
	return key.GetWorkspace() + " " + key.GetName() + " " + key.GetRole(), err
}

func (r *replica) createKey(name, role string) (*registryv1.Key, error) {
	return r.CreateKey(r.ctx, &registryv1.CreateKeyRequest{Name: name, Role: role})
}

func testKeys(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	revoke := func(name string) error { return errOf(r.DeleteKey(r.ctx, &registryv1.DeleteKeyRequest{Name: name})) }
	equal(t, "process key", must(r.whose(processKey))(t), "default cli admin")
	wantFault(t, errOf(r.whose("")), "KEY_INVALID", "wrong")

	secret := must(r.createKey("reader", "viewer"))(t).GetSecret()
	equal(t, "new key", must(r.whose(secret))(t), "default reader viewer")
	wantFault(t, errOf(connect(t, r.service, auth.DefaultWorkspace, secret).tryPublish(nil, saying("a", "x"))), "ROLE_DENIED", "editor")
	wantFault(t, errOf(r.createKey("reader", "editor")), "KEY_EXISTS", "reader")
	wantFault(t, errOf(r.createKey("cli", "editor")), "INVALID_REQUEST", "choose another")
	wantFault(t, errOf(r.createKey("admin", "viewer")), "INVALID_REQUEST", "role admin")

	must(r.createKey("boss", "admin"))(t)
	first := must(r.ListKeys(r.ctx, &registryv1.ListKeysRequest{PageSize: 1}))(t)
	rest := must(r.ListKeys(r.ctx, &registryv1.ListKeysRequest{PageToken: first.GetNextPageToken()}))(t)
	equal(t, "pages", first.GetKeys()[0].GetName()+" "+rest.GetKeys()[0].GetName()+rest.GetNextPageToken(), "boss reader")

	equal(t, "revoking", revoke("reader"), nil)
	wantFault(t, errOf(r.whose(secret)), "KEY_INVALID", "revoked")
	wantFault(t, revoke("reader"), "KEY_NOT_FOUND", "reader")
	wantFault(t, revoke("boss"), "LAST_ADMIN_KEY", "boss")
	must(r.createKey("heir", "admin"))(t)
	equal(t, "revoking one of two admins", revoke("boss"), nil)
}

func testAdminKey(t *testing.T, db sqldb.DB) {
	secrets := make([]string, 6)
	var group sync.WaitGroup
	for i := range secrets {
		group.Go(func() {
			service, err := open(t.Context(), db, encryptionKey)
			if err == nil {
				secrets[i], err = service.EnsureAdminKey(t.Context(), "")
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if secrets = slices.DeleteFunc(secrets, func(s string) bool { return s == "" }); len(secrets) != 1 {
		t.Fatalf("replicas that started together made %d keys", len(secrets))
	}
	r := start(t, db)
	equal(t, "made key", must(r.whose(secrets[0]))(t), "default admin admin")

	for _, given := range []string{"sixteen-letters!", "sixteen-letters!", ""} {
		equal(t, "made", must(r.service.EnsureAdminKey(r.ctx, given))(t), "")
		equal(t, "given key", must(r.whose("sixteen-letters!"))(t), "default admin admin")
	}
	wantFault(t, errOf(r.whose(secrets[0])), "KEY_INVALID", "revoked")
	for _, unfit := range []string{must(r.createKey("reader", "viewer"))(t).GetSecret(), "two rather long words", "fifteen-letters"} {
		equal(t, "an unfit secret is refused", errOf(r.service.EnsureAdminKey(r.ctx, unfit)) != nil, true)
	}
}

func testWorkspaces(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	create := func(r *replica, name string) (*registryv1.Key, error) {
		return r.Workspaces.CreateWorkspace(r.ctx, &registryv1.CreateWorkspaceRequest{Name: name})
	}
	secret := must(create(r, "acme"))(t).GetSecret()
	acme := connect(t, r.service, "acme", secret)
	wantFault(t, errOf(create(r, "acme")), "WORKSPACE_EXISTS", "acme")
	equal(t, "first key", must(r.whose(secret))(t), "acme admin admin")
	wantFault(t, errOf(create(acme, "more")), "ROLE_DENIED", "default")

	// With this publish, both workspaces are at the same generation.
	text := file(askingLLM("chat"), connectionTo("llm", "https://a.test"))
	must(r.tryPublish(token("ours"), text))(t)
	equal(t, "own bundle", r.pins(named("chat")), "chat@1 llm@1")
	wantFault(t, errOf(acme.bundle(named("chat"))), "FLOW_NOT_FOUND", "chat")
	wantFault(t, errOf(acme.open("llm")), connection.ReasonNotFound, "llm")
	wantFault(t, errOf(acme.open(r.connectionRef(sent(text, token("ours"))))), connection.ReasonNotFound, "llm")
	wantFault(t, errOf(acme.tryPublish(nil, text)), "INVALID_FLOW", "TOKEN")
	wantFault(t, errOf(r.DeleteKey(r.ctx, &registryv1.DeleteKeyRequest{Name: "admin"})), "KEY_NOT_FOUND", "admin")

	equal(t, "own numbers", must(acme.tryPublish(token("theirs"), connectionTo("llm", "https://a.test")))(t), "llm@1")
	equal(t, "deleting what only another workspace uses", acme.remove("connection", "llm"), nil)
	equal(t, "own secret", must(r.open("llm"))(t), "https://a.test ours")
	wantFault(t, errOf(connect(t, r.service, "", "").bundle(named("chat"))), "WORKSPACE_NOT_FOUND", "workspace")
}
