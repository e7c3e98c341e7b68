package e2e

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// need is a node that cannot do without a service, and a REST call that cannot either.
type need struct{ node, output, method, path, body string }

var needs = map[string]need{
	"flow-registry": {`model: {prompt: x}`, "X", "GET", "/v1/flows", ""},
	"model-gateway": {`model: {prompt: x}`, "X", "POST", "/v1/chat/completions", `{"model": "openai/m", "messages": [{"role": "user", "content": "x"}]}`},
	"retrieval":     {`retrieve: {knowledge_base: kb, query: tea}`, "tea", "GET", "/v1/knowledgeBases", ""},
	"guardrail":     {`guardrail: {policies: [pii], text: "ana@example.org"}`, "<EMAIL_ADDRESS>", "POST", "/v1/guardrails/pii:check", `{"text": "x"}`},
	"code-sandbox":  {`code: {source: "def main(): return 'ran'"}`, "ran", "POST", "/v1/sandbox:execute", `{"language": "python", "source": "pass"}`},
}

// poise starts a run that is held just before a node. Its function lets it go on, and returns when that node has begun.
func (w *workspace) poise(node string) (id string, proceed func()) {
	w.publish(chain("poised", `{name: Hold, http: {url: BASE/echo}}`, `{name: Need, `+node+`}`))
	release := w.server.HoldHit(0)
	id = w.start("poised", "x")
	w.awaitHit(0)
	events, err := w.Runs.WatchRun(w.ctx, &executorv1.WatchRunRequest{Id: id})
	check(w.t, err)
	check(w.t, errorOf(events.Recv()))
	return id, func() {
		for release(); ; {
			event, err := events.Recv()
			if check(w.t, err); event.GetStep().GetId() == "Need" {
				return
			}
		}
	}
}

func (w *workspace) unavailable(method, path, body string) {
	w.t.Helper()
	got := w.rest(method, path, body)
	same(w.t, path+" "+got.body, got.status, http.StatusServiceUnavailable)
	mentions(w.t, got.body, "is down; try again")
}

func (w *workspace) awaitService(method, path, body string) {
	w.t.Helper()
	eventually(w.ctx, w.t, path+" answers", func() bool { return w.rest(method, path, body).status == http.StatusOK })
}

func (p *platform) stocked(t *testing.T) *workspace {
	w := p.workspace(t)
	w.awaitService("POST", "/v1/knowledgeBases/kb:ingest", `{"documents": [{"text": "tea"}]}`)
	return w
}

func TestWhileAServiceIsDownCallsFailAndRunsWait(t *testing.T) {
	t.Parallel()
	testenv.Sandbox(t)
	p := cluster.own(t)
	// The registry comes last, since every service has to find it again.
	for _, service := range []string{"code-sandbox", "guardrail", "model-gateway", "retrieval", "flow-registry"} {
		n, w, process := needs[service], p.stocked(t), p.Of(service)[0]
		id, proceed := w.poise(n.node)
		process.Kill()
		proceed()
		w.unavailable(n.method, n.path, n.body)
		check(t, process.Start(w.ctx))
		w.awaitService(n.method, n.path, n.body)
		w.awaitService("GET", "/v1/runs", "")
		succeeded(t, w.ended(id), n.output)
	}
	w := p.defaultWorkspace(t)
	w.replica.Executor.Kill()
	w.unavailable("GET", "/v1/runs", "")
	check(t, w.replica.Executor.Start(w.ctx))
	w.awaitService("GET", "/v1/runs", "")
}

// They are frozen together, since it takes half a minute to give up on each.
func TestWhileServicesAreFrozenCallsFailAndRunsWait(t *testing.T) {
	t.Parallel()
	testenv.Sandbox(t)
	p := cluster.own(t)
	frozen := []*deploy.Process{p.replica(1).Executor}
	var before, during, after []func()
	for _, service := range slices.Sorted(maps.Keys(needs)) {
		n, w := needs[service], p.stocked(t)
		id, proceed := w.poise(n.node)
		frozen, before = append(frozen, p.Of(service)[0]), append(before, proceed)
		during = append(during, func() { w.unavailable(n.method, n.path, n.body) })
		after = append(after, func() {
			w.awaitService(n.method, n.path, n.body)
			w.awaitService("GET", "/v1/runs", "")
			succeeded(t, w.ended(id), n.output)
		})
	}
	w := p.defaultWorkspace(t)
	during = append(during, func() { w.via(1).unavailable("GET", "/v1/runs", "") }, func() { w.unavailable("POST", "/v1/flows/any/runs", "{}") })
	for _, process := range frozen {
		check(t, process.Freeze())
	}
	release(before)
	var calls sync.WaitGroup
	for _, call := range during {
		calls.Go(call)
	}
	calls.Wait()
	for _, process := range frozen {
		check(t, process.Thaw())
	}
	release(after)
	w.via(1).awaitService("GET", "/v1/runs", "")
}

func TestProcessesMayStartBeforeAllThatTheyNeed(t *testing.T) {
	t.Parallel()
	database := testenv.Postgres(t)
	p := cluster.ownWith(t, deploy.Config{DatabaseURL: database.NewDatabase(t), Flags: usualFlags()})
	w := p.workspace(t)
	w.publish(oneModelStep)
	for _, process := range p.Processes {
		process.Kill()
	}
	database.Faults().Crash()
	p.nats.Stop()

	started := make(chan error, len(p.Processes))
	for _, process := range slices.Backward(p.Processes) {
		go func() { started <- process.Start(w.ctx) }()
	}
	for _, service := range []string{"flow-registry", "model-gateway", "retrieval", "executor"} {
		w.awaitWaiting(p.Of(service)[0])
	}
	err := database.Faults().Start(w.ctx)
	for range p.Processes {
		err = errors.Join(err, <-started)
	}
	check(t, err)
	w.awaitService("POST", "/v1/flows/ask/runs", `{"input": "x", "validate_only": true}`)
	succeeded(t, w.run("ask", "x"), "X")
}

// awaitWaiting returns when a process that is starting says that it is alive, and not ready for want of a store.
func (w *workspace) awaitWaiting(process *deploy.Process) {
	w.t.Helper()
	eventually(w.ctx, w.t, process.Name+" is alive", func() bool {
		reply, err := http.Get("http://" + process.HTTPAddr + "/healthz")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
	got := w.probe(process, "/readyz")
	same(w.t, "readiness", got.status, http.StatusServiceUnavailable)
	mentions(w.t, got.body, "waiting for its database or blob store")
}

func (w *workspace) probe(process *deploy.Process, path string) reply {
	return fetch(w.ctx, w.t, http.MethodGet, "http://"+process.HTTPAddr+path, "")
}
