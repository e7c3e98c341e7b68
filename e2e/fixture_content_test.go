package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

const (
	// keeper is an admin's key of the workspace default, and acmeKey one of the workspace acme.
	keeper, acmeKey = "keeper", "tenant"

	fixtureSecret = "not-a-real-secret"
)

var largeText = strings.Repeat("Malmö 名前 ", 25_000)

func (m *fixtureMaker) addAccounts() {
	keys := m.Keys
	admin, err := m.workspace.Keys.CreateKey(m.ctx, &registryv1.CreateKeyRequest{Name: keeper, Role: "admin"})
	check(m.t, err)
	acme, err := m.Workspaces.CreateWorkspace(m.ctx, &registryv1.CreateWorkspaceRequest{Name: "acme"})
	check(m.t, err)
	m.rest(http.MethodPatch, "/v1/workspaces/default", `{"limits": {"max_running_runs": 2}}`).expect(m.t, http.StatusOK)
	keys[keeper], keys[acmeKey], m.workspace = admin.GetSecret(), acme.GetSecret(), m.withKey(admin.GetSecret())
	for name, more := range map[string]string{"viewer": `"role": "viewer", "expire_time": "2200-01-01T00:00:00Z"`, "revoked": `"role": "caller"`} {
		keys[name] = m.post("/v1/keys", `{"name": "`+name+`", `+more+`}`)["secret"].(string)
	}
	m.rest(http.MethodDelete, "/v1/keys/revoked", "").expect(m.t, http.StatusOK)
	m.post("/v1/budgets", `{"key": "viewer", "limit": 2.5, "period": "total"}`)
	// The key admin is set anew by each start.
	m.later("GET /v1/keys", "", `{"keys": [{"name": "admin"}, {"name": "keeper", "role": "admin"}, {"name": "viewer", "expire_time": "2200-01-01T00:00:00Z"}]}`)
	m.keep(keeper, "/v1/budgets", "/v1/workspaces/default", "/v1/auditEvents?page_size=1000")
	m.keep(acmeKey, "/v1/me", "/v1/keys", "/v1/auditEvents")
	m.keep("viewer", "/v1/me")
	m.Then = append(m.Then,
		exchange{Key: "revoked", Call: "GET /v1/me", Status: http.StatusUnauthorized, Answer: map[string]any{}},
		exchange{Key: "viewer", Call: "POST /v1/flows/revised/runs", Status: http.StatusForbidden, Answer: map[string]any{}})
}

func (m *fixtureMaker) addDefinitions() {
	for _, revision := range []string{"one", "two", "three"} {
		m.publish(chain("revised", `{name: T, transform: {value: `+revision+`}}`))
	}
	m.post("/v1/definitions/flow/revised:setAlias", `{"alias": "prod"}`)
	m.publish(chain("revised", `{name: T, transform: {value: four}}`))
	m.publishWithSecret(strings.Join([]string{
		`{kind: connection, name: sender, type: webhook, secret_env: SECRET}`,
		`{kind: tool, name: double, description: Doubles., parameters: {type: object, properties: {n: {type: number}}}, calculator: {expression: "2*{args.n}"}}`,
		`{kind: agent, name: clerk, system_prompt: Be a clerk., tools: [{use: double}]}`,
		`{kind: guardrail, name: house, rules: [{pii: {entities: [EMAIL_ADDRESS]}, action: mask}, {words: {list: [project falcon]}}]}`,
		`{kind: knowledge_base, name: handbook, embedding_model: local/letters}`,
		`{kind: glossary, name: words, terms: [{term: SLA, definition: A promise.}]}`,
		`{kind: model, name: smart, models: [openai/scripted]}`,
		`{kind: trigger, name: pushed, flow: echo, webhook: {connection: sender, scheme: github}}`,
		chain("echo"), noting,
		chain("uses-all", `{name: G, guardrail: {policies: [house]}}`, `{name: Words, glossary: {glossary: words}}`, `{name: A, agent: {use: clerk, model: smart}}`),
	}, "\n---\n"), fixtureSecret)
	// The schedule is in the other workspace, where a run that it starts on some day disturbs no list.
	m.withKey(m.Keys[acmeKey]).publish(chain("echo") + "---\n" + `{kind: trigger, name: leap, flow: echo, cron: "0 3 29 2 *", time_zone: Europe/Stockholm}`)
	for _, definition := range strings.Fields("flow/revised connection/sender tool/double agent/clerk guardrail/house knowledge_base/handbook glossary/words model/smart trigger/pushed") {
		m.keep(keeper, "/v1/definitions/"+definition, "/v1/definitions/"+definition+"/revisions")
	}
	m.keep(acmeKey, "/v1/definitions/trigger/leap", "/v1/definitions/flow")
	for reference, output := range map[string]string{"revised@1": "one", "revised@prod": "three", "revised": "four"} {
		m.later("POST /v1/flows/"+reference+"/runs", `{"wait": true}`, `{"output": "`+output+`"}`)
	}
	m.later("POST /v1/flows/uses-all/runs", `{"input": "Send the SLA to zoe@example.org", "wait": true}`, `{"state": "SUCCEEDED"}`)
	m.calls("Be a clerk.|Doubles.|EMAIL_ADDRESS|A promise.")

	m.post("/v1/knowledgeBases/handbook:ingest", `{"documents": [{"id": "refunds", "text": "Refunds take ten days.", "metadata": {"team": "billing"}},
		{"id": "parts", "title": "Parts", "text": "Parts ship from Malmö."}, {"id": "gone", "text": "Pizza quiz."}, {"id": "jazz", "text": "Jazz at a bazaar."}]}`)
	m.rest(http.MethodDelete, "/v1/knowledgeBases/handbook/documents/gone", "").expect(m.t, http.StatusOK)
	m.keep(keeper, "/v1/knowledgeBases", "/v1/knowledgeBases/handbook/documents", "/v1/knowledgeBases/handbook/documents/refunds")
	// No document has the word zzz, so only vectors find it.
	m.later("POST /v1/knowledgeBases/handbook:search", `{"query": "zzz", "top_k": 1}`, `{"results": [{"document_id": "jazz"}]}`)
	m.later("POST /v1/knowledgeBases/handbook:search", `{"query": "refund", "filter": {"team": "billing"}}`, `{"results": [{"text": "Refunds take ten days."}]}`)
}

func (m *fixtureMaker) addFinishedRuns() {
	m.publish(chain("twice", `{name: One, model: {prompt: "one {input}"}}`, `{name: Two, model: {prompt: "two {One.response}"}}`) + "---\n" +
		chain("broken", `{name: Sum, calculator: {expression: "1/0"}}`) + "---\n" + chain("ask", `{name: Gate, approval: {}}`))
	noted := m.ended(m.say("note", "ada", "remember this"))
	twice := m.submit(&executorv1.StartRunRequest{Flow: "twice", InputJson: `"x"`, RequestId: "once", Wait: true})
	rejected, cancelled := m.run("ask", "no"), m.run("ask", "never")
	m.post("/v1/approvals/"+pending(m.t, rejected, 1)[0].GetId()+":reject", `{"note": "Too dear."}`)
	m.post("/v1/runs/"+cancelled.GetId()+":cancel", "")
	hook := githubDelivery(`{"n": 9007199254740993}`)
	triggered := fromJSON[hookReply](m.t, hook.send(m.withKey("")).expect(m.t, http.StatusOK)).RunID
	for _, id := range []string{noted.GetId(), twice.GetId(), rejected.GetId(), cancelled.GetId(), triggered, m.run("broken", "").GetId(), m.run("echo", largeText).GetId()} {
		m.ended(id)
		m.keep(keeper, "/v1/runs/"+id, "/v1/runs/"+id+"/steps", "/v1/runs/"+id+"/events")
	}
	m.keep(keeper, "/v1/runs/"+twice.GetId()+"/source", "/v1/runs?session_id=ada", "/v1/usage?since=2020-01-01&flow=twice&group_by=day&group_by=key&group_by=model")

	// Only the decrypted secret lets these in.
	fresh := githubDelivery(`{"n": 2}`)
	hook.Answer, fresh.Answer = map[string]any{"run_id": triggered, "duplicate": true}, map[string]any{"duplicate": false}
	m.Then = append(m.Then, hook, fresh, exchange{Key: acmeKey, Call: "GET /v1/runs/" + twice.GetId(), Status: http.StatusNotFound, Answer: map[string]any{}})
	m.later("POST /v1/flows/twice/runs", `{"input": "x", "request_id": "once"}`, fmt.Sprintf(`{"id": %q}`, twice.GetId()))
	m.later("POST /v1/runs/"+twice.GetId()+":fork", `{"step": "Two", "wait": true}`, `{"output": "TWO FIRST"}`)
	m.later("POST /v1/flows/note/runs", `{"input": "and this", "session_id": "ada", "wait": true}`, `{"output": ["remember this", "and this"]}`)
	m.calls("two first", "remember this|noted|and this")
}

// githubDelivery is signed without a time, so it never goes stale.
func githubDelivery(body string) exchange {
	mac := hmac.New(sha256.New, []byte(fixtureSecret))
	mac.Write([]byte(body))
	return exchange{Call: "POST /hooks/default/pushed", Body: body, Headers: []string{"X-Hub-Signature-256", "sha256=" + hex.EncodeToString(mac.Sum(nil))}}
}
