package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/metadata"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/collector"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const (
	callersTrace  = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan   = "00f067aa0ba902b7"
	callersParent = "00-" + callersTrace + "-" + callersSpan + "-01"
	// private is in every prompt, answer, argument, path, query and error message of these tests.
	private = "marzipan"
)

// traced is a workspace in a deployment that exports its spans.
type traced struct {
	*workspace
	collector *collector.Collector
}

func (s shape) traced(t *testing.T, flags []string, script ...scripted.Entry) traced {
	c := collector.New(t)
	p := s.ownWith(t, deploy.Config{Flags: usualFlags(append(flags, "--otlp-endpoint="+c.HTTP, "--log-format=json")...), Env: []string{"OTEL_BSP_SCHEDULE_DELAY=20"}})
	return traced{p.workspace(t, script...), c}
}

func (w traced) named(name string) []collector.Span {
	return slices.DeleteFunc(w.collector.Spans(), func(s collector.Span) bool { return s.Trace != callersTrace || s.Name != name })
}

// only returns the one span of this name in the caller's trace.
func (w traced) only(name string) collector.Span {
	w.t.Helper()
	found := w.named(name)
	if len(found) != 1 {
		w.t.Fatalf("%d spans are named %q, not one: %v", len(found), name, found)
	}
	return found[0]
}

// lineage lists the spans from the caller's down to the one that a request names as its parent.
func (w traced) lineage(request scripted.Request) (lines []string) {
	w.t.Helper()
	parent := strings.Split(request.Header.Get("Traceparent"), "-")
	if len(parent) != 4 || parent[1] != callersTrace {
		w.t.Fatalf("the request's traceparent is %q", parent)
	}
	spans := w.collector.Spans()
	for id := parent[2]; id != callersSpan; {
		i := slices.IndexFunc(spans, func(s collector.Span) bool { return s.ID == id && s.Trace == callersTrace })
		if i < 0 {
			w.t.Fatalf("no span %q above %q", id, lines)
		}
		lines, id = slices.Insert(lines, 0, strings.TrimPrefix(spans[i].Service, "headrace-")+": "+spans[i].Name), spans[i].Parent
	}
	return lines
}

func (w traced) startAsCaller(flow string) *executorv1.Run {
	w.t.Helper()
	// rpc.WithKey would drop the metadata.
	ctx := metadata.AppendToOutgoingContext(w.ctx, "authorization", "Bearer "+w.key, "traceparent", callersParent)
	run, err := w.replica.Client("").Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: flow, InputJson: toJSON(w.t, private)})
	check(w.t, err)
	return run
}

func (w traced) keptSecrets() {
	w.t.Helper()
	for _, secret := range []string{scripted.APIKey, w.key, w.platform.AdminKey} {
		same(w.t, "a span holds a secret", w.collector.Saw(secret), false)
	}
}

func TestOneTraceLeadsFromTheCallerThroughTheQueueToTheProvider(t *testing.T) {
	t.Parallel()
	w := cluster.traced(t, []string{"--max-runs=1"}, scripted.Entry{Text: "held"}, echoing(private), scripted.Entry{Text: private}, scripted.Entry{Text: private})
	w.stock()
	w.publish(oneModelStep)
	w.publish(chain("help", `{name: Screen, guardrail: {policies: [pii]}}`, `{name: Find, retrieve: {knowledge_base: kb}}`,
		`{name: Broken, http: {url: "BASE/missing?q={input}"}, on_error: skip}`,
		`{name: A, agent: {prompt: "{input}", tools: [{`+echoTool+`}]}}`))
	release := w.server.Hold(0)
	held := w.start("ask", "held")
	w.awaitModel(0)

	headers := []string{"Traceparent", callersParent, "Tracestate", "vendor=kept", "Baggage", "user=" + private}
	run := fromJSON[struct {
		ID, State string
		TraceID   string `json:"trace_id"`
	}](t, w.rest("POST", "/v1/runs", `{"flow": "help", "input": "`+private+`"}`, headers...).expect(t, 200))
	same(t, "the run's state and trace", []string{run.State, run.TraceID}, []string{"QUEUED", callersTrace})
	succeeded(t, w.ended(run.ID), private)
	same(t, "the stored trace", w.settled(run.ID).GetTraceId(), callersTrace)
	release()
	w.ended(held)
	w.rest("POST", "/v1/chat/completions", `{"model": "openai/`+scripted.Model+`", "messages": [{"role": "user", "content": "`+private+`"}]}`, headers...).expect(t, 200)
	w.rest("GET", "/v1/runs/"+private+"?wait=true", "", headers...).expect(t, 404)
	w.platform.drain(t)

	chat := "chat " + scripted.Model
	toAgent := []string{"gateway: POST /v1/runs", "executor: headrace.executor.v1.RunService/StartRun", "executor: queued", "executor: invoke_workflow help", "executor: invoke_agent A"}
	toProvider := []string{"model-gateway: headrace.model.v1.ModelService/Chat", "model-gateway: " + chat, "model-gateway: POST"}
	same(t, "to the provider", w.lineage(w.awaitModel(1)), slices.Concat(toAgent, toProvider))
	same(t, "to the tool", w.lineage(w.awaitHit(1)), slices.Concat(toAgent, []string{"executor: execute_tool echo", "executor: step echo", "executor: GET"}))
	same(t, "from the OpenAI face", w.lineage(w.awaitModel(3)), slices.Concat([]string{"gateway: POST /v1/chat/completions"}, toProvider))

	first := w.named(chat)[0].Attributes
	same(t, "the chat", []string{first["gen_ai.operation.name"], first["gen_ai.provider.name"], first["gen_ai.request.model"], first["gen_ai.response.finish_reasons"]},
		[]string{"chat", "openai", scripted.Model, "[tool_calls]"})
	same(t, "tokens are counted", first["gen_ai.usage.input_tokens"] > "0" && first["gen_ai.usage.output_tokens"] > "0", true)
	same(t, "the search", w.only("retrieval kb").Service, "headrace-retrieval")
	same(t, "the check", w.only("headrace.guardrail.v1.GuardrailService/Check").Parent, w.only("step Screen").ID)
	same(t, "the failure", w.only("step Broken").Error, "HTTP_ERROR")
	same(t, "the route", w.only("GET /v1/runs/{id}").Attributes["http.response.status_code"], "404")

	same(t, "a span holds private text", w.collector.Saw(private), false)
	w.keptSecrets()
	for _, request := range slices.Concat(w.server.Requests(), w.server.HitRequests()) {
		same(t, "the caller's baggage and state", request.Header.Get("Baggage")+request.Header.Get("Tracestate"), "")
	}
}

func TestATraceOutlastsApprovalsAndATakeover(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.traced(t, []string{withShortLease}, calling("echo", `{"id": "a"}`, "echo", `{"id": "b"}`), scripted.Entry{Text: "done"})
		w.publish(chain("gated", `{name: Before, http: {url: BASE/echo/before}}`,
			`{name: A, agent: {tools: [{requires_approval: true, `+echoTool+`}]}}`,
			`{name: After, http: {url: BASE/echo/after}}`))
		release := w.server.HoldHit(3)
		defer release()
		id := w.startAsCaller("gated").GetId()
		asked := pending(t, w.settled(id), 2)
		w.approve(asked[0].GetId())
		eventually(w.ctx, t, "the run waits again", func() bool { return len(w.named("invoke_workflow gated")) == 2 })
		w.approve(asked[1].GetId())
		w.awaitHit(3)
		eventually(w.ctx, t, "the agent's end is exported", func() bool { return len(w.named("invoke_agent A")) == 3 })
		w.platform.crash(t)
		inState(t, w.ended(id), executorv1.Run_SUCCEEDED)
		w.platform.drain(t)

		path := w.lineage(w.awaitHit(4))
		mentions(t, strings.Join(path, "\n"), "RunService/StartRun", "invoke_workflow gated", "step After")
		stints := w.named("invoke_workflow gated")
		same(t, "the takeover is marked", stints[len(stints)-1].Attributes["headrace.run.takeover"], "true")
		for name, want := range map[string]int{"step Start": 1, "step Before": 1, "chat " + scripted.Model: 2, "execute_tool echo": 2, "step echo": 2, "step After": 1} {
			same(t, "spans named "+name, len(w.named(name)), want)
		}

		var logged []map[string]any
		for _, p := range w.platform.Processes {
			log, err := os.ReadFile(p.LogPath())
			check(t, err)
			for line := range strings.Lines(string(log)) {
				if strings.Contains(line, "run taken over") {
					logged = append(logged, fromJSON[map[string]any](t, line))
				}
			}
		}
		if len(logged) != 1 || logged[0]["run"] != id || logged[0]["trace_id"] != callersTrace || logged[0]["workspace"] == nil {
			t.Errorf("the takeover was logged as %v", logged)
		}
	})
}

func TestTraceContentShowsTextButNoSecret(t *testing.T) {
	t.Parallel()
	w := embedded.traced(t, []string{"--trace-content"}, echoing("pistachio"), scripted.Entry{Text: "nougat"})
	const secret = "hunter2-hunter2"
	leaky := listen(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("Authorization"), http.StatusForbidden)
	})
	w.publishWithSecret(`{kind: connection, name: leaky, type: http, base_url: "`+leaky+`", secret_env: SECRET}`, secret)
	w.publish(chain("help", `{name: Leak, http: {connection: leaky, url: "/"}, on_error: skip}`, `{name: A, agent: {tools: [{`+echoTool+`}]}}`))
	succeeded(t, w.ended(w.startAsCaller("help").GetId()), "nougat")
	w.platform.drain(t)

	last := w.named("chat " + scripted.Model)[1].Attributes
	mentions(t, last["gen_ai.input.messages"], private, `"tool_call_response"`)
	sameJSON(t, "the answer", last["gen_ai.output.messages"], `[{"role": "assistant", "parts": [{"type": "text", "content": "nougat"}], "finish_reason": "stop"}]`)
	sameJSON(t, "the arguments", w.only("execute_tool echo").Attributes["gen_ai.tool.call.arguments"], `{"id": "pistachio"}`)
	mentions(t, w.only("step Leak").Error, "[redacted]")
	same(t, "a span holds the connection's secret", w.collector.Saw(secret), false)
	w.keptSecrets()
}

func TestMCPCallsCarryTheTrace(t *testing.T) {
	t.Parallel()
	w := embedded.traced(t, nil)
	w.publish(chain("tools", `{name: M, mcp: {url: BASE/missing, operation: list_tools}, on_error: skip}`))
	w.ended(w.startAsCaller("tools").GetId())
	w.platform.drain(t)
	same(t, "to the server", w.lineage(w.awaitHit(0))[1:], []string{"headrace: invoke_workflow tools", "headrace: step M", "headrace: POST"})
}
