package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const asksModel = `{name: Ask, model: {prompt: "{input}"}}`

// publishCallable publishes the flows that both faces' clients call.
func (w *workspace) publishCallable() {
	for _, text := range []string{
		chain("shout", asksModel) + "description: Says it louder.\n",
		chain("echo"),
		chain("order") + "input_schema: {type: object, required: [id, count], properties: {id: {type: integer}, count: {type: integer}, note: {type: string, default: none}}}\n",
		chain("search") + "input_schema: {type: object, required: [query], properties: {query: {type: string}}}\n",
		chain("talk") + "input_schema: {type: object, properties: {messages: {type: array}}}\n",
		chain("sum") + "input_schema: {type: array, items: {type: integer}}\n",
		chain("files", `{name: Read, load_document: {file: run.files.0}}`),
		chain("notes", `{name: Keep, set: {mode: append, values: {notes: "{input}"}}}`, `{name: All, transform: {value: "{session.notes}"}}`),
		chain("nap", `{name: Say, reply: {text: "One moment"}}`, `{name: Nap, wait: {duration: 1200ms}}`),
		chain("grüße senden"),
		gatedFlow,
		"{name: charge, nodes: [{name: Start, start: {}}, {name: Pay, http: {url: 'BASE/echo', method: POST}}, {name: Out, output: {action: error, message: declined}}]}",
		"{kind: guardrail, name: birds, rules: [{words: {list: [falcon]}}]}",
		chain("guarded", `{name: Check, guardrail: {policies: [birds]}}`),
	} {
		w.publish(text)
	}
}

func (w *workspace) runScript(python, script, path string) {
	w.t.Helper()
	address := "http://" + w.replica.Gateway.HTTPAddr
	cmd := exec.CommandContext(w.ctx, python, script, address, path, w.as("caller").key, w.as("approver").key, w.as("viewer").key)
	cmd.Env = []string{"HOME=" + w.t.TempDir(), "OTEL_SDK_DISABLED=true"}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%v\n%s", err, out)
	}
}

func TestTheOfficialOpenAIClientCallsFlows(t *testing.T) {
	python := testenv.Python(t, "openai")
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publishCallable()
		w.runScript(python, "testdata/openai_flows.py", "/v1")
		same(t, "payments of a flow that failed once whole and once streamed", strings.Count(fmt.Sprint(w.server.Hits()), "/echo"), 2)
	})
}

// hangUp sends a request, and leaves once its run has reached the model. It returns that run.
func (w *workspace) hangUp(n int, path, body string, headers ...string) (id string, release func()) {
	release = w.server.Hold(n)
	ctx, leave := context.WithCancel(w.ctx)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+w.replica.Gateway.HTTPAddr+path, strings.NewReader(body))
	check(w.t, err)
	req.Header.Set("Authorization", "Bearer "+w.key)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	left := make(chan struct{})
	go func() {
		defer close(left)
		if resp, err := http.DefaultClient.Do(req); err == nil {
			<-ctx.Done()
			_ = resp.Body.Close()
		}
	}()
	w.awaitModel(n)
	leave()
	<-left
	return w.listRuns()[0].GetId(), release
}

func TestHangingUpCancelsAFlowUnlessTheCallerCanComeBack(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("shout", asksModel))
		const path, request = "/v1/chat/completions", `{"model": "flow/shout", "stream": %t, "messages": [{"role": "user", "content": "hi"}]}`
		for n, stream := range []bool{false, true} {
			id, release := w.hangUp(n, path, fmt.Sprintf(request, stream))
			inState(t, w.ended(id), executorv1.Run_CANCELLED)
			release()
		}
		id, release := w.hangUp(2, path, fmt.Sprintf(request, true), "Idempotency-Key", "k")
		release()
		w.via(1).rest(http.MethodPost, path, fmt.Sprintf(request, false), "Idempotency-Key", "k", "X-Stainless-Retry-Count", "1").expect(t, http.StatusOK, id, `"HI"`)
		w.rest(http.MethodPost, path, fmt.Sprintf(request, false), "X-Stainless-Retry-Count", "1").expect(t, http.StatusBadRequest, "UNSAFE_RETRY")
		same(t, "runs", len(w.listRuns()), 3)
	})
}

func TestAFlowsStreamOutlivesItsExecutor(t *testing.T) {
	t.Parallel()
	p := cluster.own(t, withShortLease)
	w := p.workspace(t)
	w.publish(chain("shout", asksModel))
	defer w.server.Hold(0)()
	replies := make(chan reply, 1)
	go func() {
		defer close(replies)
		replies <- w.rest(http.MethodPost, "/v1/chat/completions", `{"model": "flow/shout", "stream": true, "messages": [{"role": "user", "content": "hi"}]}`)
	}()
	w.awaitModel(0)
	p.crash(t)
	same(t, "answers", strings.Count((<-replies).expect(t, http.StatusOK, "[DONE]"), `"content":"HI"`), 1)
}

func TestBothFacesGiveAnAnswersSources(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publishWithSecret(fmt.Sprintf("{kind: connection, name: vectors, type: local, base_url: %q, secret_env: SECRET}", otherModels(t)), scripted.APIKey)
		w.rest(http.MethodPost, "/v1/knowledgeBases/manual:ingest", `{"documents": [{"id": "page-7", "text": "Some text."}], "embedding_model": "vectors/m"}`).expect(t, http.StatusOK)
		w.publish(chain("cited", `{name: Find, retrieve: {knowledge_base: manual}}`, asksModel))
		for _, stream := range []bool{false, true} {
			request := fmt.Sprintf(`{"model": "flow/cited", "stream": %t, "messages": [{"role": "user", "content": "text"}]}`, stream)
			w.rest(http.MethodPost, "/v1/chat/completions", request).expect(t, http.StatusOK, `"sources":[`, "page-7")
		}
		const call = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "cited", "arguments": {"input": "text"}}}`
		w.rest(http.MethodPost, "/mcp", call, mcpHeaders...).expect(t, http.StatusOK, `"dev.headrace/sources":[`, "page-7")
	})
}

func TestAFlowsTextIsSentBeforeItsRunEnds(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(`{name: early, nodes: [{name: Start, start: {}}, ` + asksModel + `, {name: Out, output: {}}, {name: Log, http: {url: "BASE/echo"}}],
  edges: [{from: Start, to: Ask}, {from: Ask, to: Out}, {from: Start, to: Log}]}`)
		release := w.server.HoldHit(0)
		req, err := http.NewRequestWithContext(w.ctx, http.MethodPost, "http://"+w.replica.Gateway.HTTPAddr+"/v1/chat/completions",
			strings.NewReader(`{"model": "flow/early", "stream": true, "messages": [{"role": "user", "content": "hi"}]}`))
		check(t, err)
		req.Header.Set("Authorization", "Bearer "+w.key)
		resp, err := http.DefaultClient.Do(req)
		check(t, err)
		defer resp.Body.Close()
		events := bufio.NewReader(resp.Body)
		for line := ""; !strings.Contains(line, `"content":"HI"`); {
			line, err = events.ReadString('\n')
			check(t, err)
		}
		release()
		rest, err := io.ReadAll(events)
		check(t, err)
		mentions(t, string(rest), `"finish_reason":"stop"`, "[DONE]")
	})
}
