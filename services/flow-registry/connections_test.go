package registry_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func (r *replica) open(ref string) (string, error) {
	opened, err := r.OpenConnection(r.ctx, &registryv1.OpenConnectionRequest{Name: ref})
	return opened.GetConnection().GetBaseUrl() + " " + opened.GetSecret(), err
}

// connectionRef returns the reference of the connection that a flow with one model pins.
func (r *replica) connectionRef(req *registryv1.ResolveBundleRequest) string {
	r.t.Helper()
	return must(r.bundle(req))(r.t).GetDocuments()[1].GetConnectionRef()
}

func testSecrets(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	publish := func(secret, baseURL string) (string, error) {
		return r.tryPublish(token(secret), connectionTo("llm", baseURL))
	}
	wantFault(t, errOf(r.open("llm")), connection.ReasonNotFound, "llm")
	wantFault(t, errOf(publish("", "https://a.test")), "INVALID_FLOW", "set the variable TOKEN")
	equal(t, "first", must(publish("one\n", "https://a.test"))(t), "llm@1")
	equal(t, "same secret", must(publish("one", "https://a.test"))(t), "llm@1=")
	equal(t, "no secret sent", must(publish("", "https://a.test"))(t), "llm@1=")
	equal(t, "new secret", must(publish("two", "https://a.test"))(t), "llm@2")
	equal(t, "an old revision after a rotation", must(r.open("llm@1"))(t), "https://a.test two")

	must(publish("", "https://A.test:443/v2"))(t)
	equal(t, "same origin", must(r.open("llm"))(t), "https://A.test:443/v2 two")
	for _, elsewhere := range []string{"https://b.test", "http://a.test", "https://a.test:8443"} {
		wantFault(t, errOf(publish("", elsewhere)), "INVALID_FLOW", "TOKEN")
	}
	must(publish("three", "https://b.test"))(t)
	equal(t, "new origin", must(r.open("llm"))(t), "https://b.test three")
	must(r.Rollback(r.ctx, &registryv1.RollbackRequest{Kind: "connection", Name: "llm@2"}))(t)
	equal(t, "after a rollback", must(r.open("llm"))(t), "https://a.test two")

	r.publish("kind: connection\nname: llm\ntype: local\nbase_url: https://a.test\n", askingLLM("chat"))
	equal(t, "without secret_env", must(r.open("llm"))(t), "https://a.test ")
	equal(t, "pinned", r.connectionRef(named("chat")), "llm@6")
	wantFault(t, r.remove("connection", "llm"), "DEFINITION_IN_USE", `flow "chat"`)
	equal(t, "deleting the user", r.remove("flow", "chat"), nil)
	equal(t, "deleting", r.remove("connection", "llm"), nil)
	wantFault(t, errOf(publish("", "https://a.test")), "INVALID_FLOW", "TOKEN")
}

func testSentConnections(t *testing.T, db sqldb.DB) {
	r, other := start(t, db), start(t, db)
	draft := func(baseURL string) string { return file(askingLLM("draft"), connectionTo("llm", baseURL)) }
	wantFault(t, errOf(r.bundle(sent(draft("https://a.test"), nil))), "INVALID_FLOW", "set the variable TOKEN")
	equal(t, "an unused connection needs no secret", r.pins(sent(file(saying("draft", "x"), connectionTo("llm", "https://a.test")), nil)), "draft@0")

	one := r.connectionRef(sent(draft("https://a.test"), token("one")))
	equal(t, "hidden reference", strings.HasPrefix(one, "llm@~"), true)
	equal(t, "on another replica", other.connectionRef(sent(draft("https://a.test"), token("one"))), one)
	wantFault(t, errOf(r.open("llm")), connection.ReasonNotFound, "llm")
	wantFault(t, errOf(r.open("llm@~00")), connection.ReasonNotFound, "llm")
	equal(t, "listed", len(must(r.ListDefinitions(r.ctx, &registryv1.ListDefinitionsRequest{Kind: "connection"}))(t).GetDefinitions()), 0)

	equal(t, "published", must(r.tryPublish(token("published"), connectionTo("llm", "https://a.test")))(t), "llm@1")
	two := r.connectionRef(sent(draft("https://a.test"), token("two")))
	borrowed := r.connectionRef(sent(draft("https://a.test/v2"), nil))
	for ref, want := range map[string]string{one: "https://a.test one", two: "https://a.test two", borrowed: "https://a.test/v2 published", "llm": "https://a.test published"} {
		equal(t, ref, must(other.open(ref))(t), want)
	}
	wantFault(t, errOf(r.bundle(sent(draft("https://b.test"), nil))), "INVALID_FLOW", "TOKEN")
	equal(t, "deleting", r.remove("connection", "llm"), nil)
	wantFault(t, errOf(r.open(borrowed)), connection.ReasonNotFound, "llm")
}

func testNothingStoredPlain(t *testing.T, db sqldb.DB) {
	const secret = "s3cr3t-value-of-some-length"
	r := start(t, db)
	text := file(askingLLM("chat"), connectionTo("llm", "https://a.test"))
	must(r.service.EnsureAdminKey(r.ctx, secret))(t)
	seen := fmt.Sprint(
		must(r.Publish(r.ctx, &registryv1.PublishRequest{Sources: sources(text), Secrets: token(secret)}))(t),
		must(r.ListKeys(r.ctx, &registryv1.ListKeysRequest{}))(t),
		must(r.bundle(named("chat")))(t),
		must(r.bundle(sent(text, token(secret))))(t))
	for _, query := range []string{
		"SELECT sealed FROM registry_secrets", "SELECT sealed FROM registry_hidden_connections", "SELECT hash FROM registry_keys",
	} {
		seen += string(must(sqldb.One(r.ctx, db, sqldb.Column[[]byte], query))(t))
	}
	equal(t, "the secret can be read", strings.Contains(seen, secret), false)

	must(r.tryPublish(token("other"), connectionTo("other", "https://b.test")))(t)
	must(db.Exec(r.ctx, "UPDATE registry_secrets SET sealed = (SELECT sealed FROM registry_secrets WHERE name = 'llm') WHERE name = 'other'"))(t)
	wantFault(t, errOf(r.open("other")), "INTERNAL", "")
}

func testEncryptionKey(t *testing.T, db sqldb.DB) {
	start(t, db)
	for mention, key := range map[string][]byte{"--encryption-key": bytes.Repeat([]byte{8}, 32), "needs 32": []byte("short")} {
		if _, err := open(t.Context(), db, key); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want an error with %q", err, mention)
		}
	}
}
