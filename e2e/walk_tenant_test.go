package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"

	"google.golang.org/grpc"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// tenant is a workspace with something of every kind, for another to ask for.
type tenant struct {
	*workspace
	keys map[string]*workspace
	// listeners has the public gRPC listener of each process.
	listeners []grpc.ClientConnInterface
	// name, run and sandbox stay the same from one request to the next.
	name, lastingRun, sandbox string
}

func withRoles(t *testing.T, w *workspace) map[string]*workspace {
	keys := map[string]*workspace{}
	for _, role := range []string{"admin", "editor", "approver", "viewer", "caller"} {
		key, err := w.Keys.CreateKey(w.ctx, &registryv1.CreateKeyRequest{Name: "walking-" + role, Role: role})
		check(t, err)
		keys[role] = w.withKey(key.GetSecret())
	}
	return keys
}

// otherModels answers, for one text, the calls that the scripted server does not.
func otherModels(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, ok := map[string]string{
			"models":      `{"data": [{"id": "m"}]}`,
			"embeddings":  `{"data": [{"index": 0, "embedding": [1, 0]}], "usage": {"prompt_tokens": 1}}`,
			"rerank":      `{"results": [{"index": 0, "relevance_score": 0.5}]}`,
			"generations": `{"data": [{"b64_json": "iVBORw0KGgo="}]}`,
		}[path.Base(r.URL.Path)]
		if !ok || r.Header.Get("Authorization") != "Bearer "+scripted.APIKey {
			http.Error(w, `{"error": {"message": "wrong path or key"}}`, http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func newTenant(t *testing.T, w *workspace) *tenant {
	o := &tenant{workspace: w, keys: withRoles(t, w)}
	for _, process := range w.platform.Processes {
		conn, err := rpc.Dial(process.GRPCAddr)
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		o.listeners = append(o.listeners, conn)
	}
	const verdict = `{"grounding": 0.9, "relevance": 0.9}`
	for name, url := range map[string]string{"ours-llm": otherModels(t), "ours-chat": w.server.BaseURL, "ours-judge": scripted.New(t, answers(verdict, verdict, verdict)...).BaseURL} {
		w.publishWithSecret(fmt.Sprintf("{kind: connection, name: %s, type: local, base_url: %q, secret_env: SECRET}", name, url), scripted.APIKey)
	}
	w.publish(strings.Replace(gatedFlow, "gated", "ours-gated", 1))
	w.publish(chain("ours-echo"))
	w.publish("{kind: trigger, name: ours-trigger, flow: ours-echo, cron: 0 0 29 2 *}")
	w.publish("{kind: guardrail, name: ours-policy, rules: [{words: {list: [falcon]}}]}")
	o.name = o.do("KeyService.GetMe", `{}`, "workspace")
	o.lastingRun = w.submit(&executorv1.StartRunRequest{Flow: "ours-gated", InputJson: `"x"`, SessionId: "ours-session", Wait: true}).GetId()
	o.ingest("ours-base", "first")
	o.do("SpendingService.SetBudget", `{"key": "ours-listed", "limit": 1}`, "")
	return o
}

// do calls a method as the workspace's first admin, and returns a field of the reply.
func (o *tenant) do(method, request, field string) string {
	o.t.Helper()
	reply, err := o.invoke(o.replica.Conn(), everyMethod()[method], request)
	check(o.t, err)
	text, _ := fromJSON[map[string]any](o.t, reply)[field].(string)
	return text
}

func (o *tenant) ingest(base, id string) {
	o.t.Helper()
	o.do("RetrievalService.Ingest", fmt.Sprintf(`{"name": %q, "documents": [{"id": %q, "text": "Some text."}], "embedding_model": "ours-llm/m"}`, base, id), "")
}

// fill replaces each $WORD with the name of something real. What a call may use up is made anew each time.
func (o *tenant) fill(text string) string { return os.Expand(text, o.make) }

func (o *tenant) make(word string) string {
	name := "n" + strings.ToLower(rand.Text())
	switch word {
	case "NEW":
	case "WORKSPACE":
		return o.name
	case "RUN":
		return o.lastingRun
	case "FLOW":
		o.publish(chain(name))
		o.publish(chain(name) + "# a second revision\n")
	case "KEY":
		o.do("KeyService.CreateKey", fmt.Sprintf(`{"name": %q, "role": "viewer"}`, name), "")
	case "BUDGET":
		o.do("SpendingService.SetBudget", fmt.Sprintf(`{"key": %q, "limit": 1}`, name), "")
	case "ENDED":
		return o.run("ours-echo", "x").GetId()
	case "WAITING":
		return o.run("ours-gated", "x").GetId()
	case "APPROVAL":
		return pending(o.t, o.run("ours-gated", "x"), 1)[0].GetId()
	case "SESSION":
		o.submit(&executorv1.StartRunRequest{Flow: "ours-echo", SessionId: name, Wait: true})
	case "FILE":
		return o.upload("a.txt", []byte("ours")).GetId()
	case "BASE":
		o.ingest(name, "first")
	case "DOCUMENT":
		o.ingest("ours-base", name)
	case "SPARE_SANDBOX":
		return o.do("SandboxService.StartSession", `{}`, "sessionId")
	case "SANDBOX":
		if o.sandbox == "" {
			o.sandbox = o.make("SPARE_SANDBOX")
		}
		return o.sandbox
	case "TASK":
		return o.do("SandboxService.StartTask", o.fill(`{"session_id": "$SANDBOX", "command": "true"}`), "taskId")
	case "PATH":
		o.do("SandboxService.WriteFiles", fmt.Sprintf(`{"session_id": %q, "files": [{"name": %q}]}`, o.make("SANDBOX"), name), "")
	default:
		o.t.Fatalf("no way to make a $%s", word)
	}
	return name
}
