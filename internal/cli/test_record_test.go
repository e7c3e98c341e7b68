package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const everyEffectFlow = `name: every
nodes:
  - {name: Start, start: {}}
  - {name: Clock, current_time: {}}
  - {name: Before, transform: {value: "before: {session.last}"}}
  - {name: Keep, set: {values: {last: "{input.question}"}}}
  - {name: Login, http: {connection: shop, url: /login, json: {password: "{input.password}", note: "{input.note}"}}}
  - {name: Shout, transform: {template: "{{ Login_output.access_token | upper }}"}}
  - {name: Order, http: {url: "SHOP/order?t={Login.output.access_token}", headers: {Authorization: Bearer literal-in-the-flow}}}
  - {name: Store, ingest: {knowledge_base: notes, text: Bells ring.}}
  - {name: Find, retrieve: {knowledge_base: notes, query: bells}}
  - {name: Count, sql: {file: run.files, statement: "SELECT count(*) AS n FROM stock"}}
  - {name: Judge, guardrail: {policies: [judged]}, on_error: branch}
  - name: Agent
    agent:
      system_prompt: "Be brief. {Before.output}, {Clock.output}, {Find.output} {Count.rows}"
      prompt: "{input.question}"
      memory: {window: 10}
      tools: [{mcp: {url: SHOP/mcp}, requires_approval: true}, {calculator: {}}]
  - {name: Done, output: {}}
edges:
  - {from: Start, to: Clock}
  - {from: Clock, to: Before}
  - {from: Before, to: Keep}
  - {from: Keep, to: Login}
  - {from: Login, to: Shout}
  - {from: Shout, to: Order}
  - {from: Order, to: Store}
  - {from: Store, to: Find}
  - {from: Find, to: Count}
  - {from: Count, to: Judge}
  - {from: Judge, to: Agent}
  - {from: Judge, port: error, to: Done}
  - {from: Agent, to: Done}
---
{kind: guardrail, name: judged, rules: [{judge: {criteria: kind}}]}
---
{kind: connection, name: shop, type: http, base_url: SHOP, secret_env: SHOP_KEY}
`

// shop gives secrets away in every manner that it can.
func shop(t *testing.T) *httptest.Server {
	tools := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	tools.AddTool(&mcp.Tool{Name: "stock", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: `{"left": 7, "api_key": "from-the-tool"}`}}}, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "sid=from-the-cookie; Path=/")
		fmt.Fprintf(w, `{"access_token": "from-the-login", "you_sent": %q, "sid": "from-the-cookie"}`, r.Header.Get("Authorization"))
	})
	mux.HandleFunc("/order", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "  two\r\nlines ") })
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func TestARecordingReplaysOfflineWithoutSecrets(t *testing.T) {
	passes := scripted.Entry{Text: `{"verdict": "pass"}`}
	model, outside := scripted.New(t, passes, scripted.Entry{Text: "Hello."}, passes,
		scripted.Entry{Tools: []scripted.ToolCall{{Name: "stock", Arguments: `{"b": 1, "a": 2}`}, {Name: "calculator", Arguments: `{"expression": "6*7"}`}}},
		scripted.Entry{Text: "Seven.\nAnd 42."}), shop(t)
	sh := newShell(t).with(model.Env()).with([]string{"SHOP_KEY=from-the-connection", "HEADRACE_EGRESS_ALLOW=" + outside.Listener.Addr().String()})
	source, pasted := strings.ReplaceAll(strings.ReplaceAll(everyEffectFlow, "SHOP/", outside.URL+"/"), "SHOP,", outside.URL+","), "ghp_"+"k3Jd8sLq0Zx7Vb2Nm5Tr9Wy4Ug6Hc1Pe8AfQ"
	dir := project(t, "every.yaml", source, "stock.csv", "item\nbell\n", "every.test.yaml", "# Ours.\ntests:\n")
	file := filepath.Join(dir, "every.yaml")
	start := func(code int, question string) shownRun {
		input := fmt.Sprintf(`{"question": %q, "password": "from-the-input", "note": "use %s or from-the-connection"}`, question, pasted)
		return sh.run(code, "run", file, "--input-json", input, "--session", "s", "--file", filepath.Join(dir, "stock.csv"), "--json").decode(t)
	}
	start(0, "Hi")
	run := start(exitWaiting, "How many?")
	sh.run(0, "test", "record", run.ID, file, "--name", "waits")
	sh.run(0, "approvals", "approve", run.Approvals[0].ID)
	sh.run(0, "test", "record", run.ID, file, "--name", "whole")
	same(t, len(model.Requests()), 5)

	recorded := textOf(t, dir, "every.test.yaml")
	t.Log(recorded)
	contains(t, recorded, "# Ours.", "before: Hi", "assistant: Hello.", "Agent/stock:", "Clock/now", "Bells ring.", "result: 42", "state: waiting")
	for _, secret := range []string{"from-the-", "literal-in-the-flow", pasted, scripted.APIKey} {
		same(t, strings.Contains(strings.ToLower(recorded), strings.ToLower(secret)), false)
	}

	model.Stop()
	offline := newShell(t)
	contains(t, offline.run(0, "test", dir).stdout, "2 passed")
	for _, change := range [][3]string{
		{"Be brief.", "Be kind.", "+system: Be kind."}, {"url: /login", "url: /signin", "-url: /login"},
		{"count(*) AS n", "count(item) AS n", "+statement: SELECT count(item)"}, {"Shout", "Yell", "+Yell"},
	} {
		source = strings.ReplaceAll(source, change[0], change[1])
		same(t, os.WriteFile(file, []byte(source), 0o600), nil)
		contains(t, offline.run(exitFailed, "test", dir).stdout, change[2], "--update")
		offline.run(0, "test", dir, "--update")
		offline.run(0, "test", dir)
	}
	same(t, os.WriteFile(file, []byte(strings.ReplaceAll(source, "Order", "Fetch")), 0o600), nil)
	contains(t, offline.run(exitFailed, "test", dir, "--update").stdout, "the recording has no call Fetch/call")
}

func TestRecordingOfCode(t *testing.T) {
	testenv.Sandbox(t)
	dir := project(t, "f.yaml", "name: f\nnodes: [{name: S, start: {}}, {name: C, code: {language: python, source: 'import random; print(random.random())'}}, {name: D, output: {}}]\n")
	sh, file := newShell(t).with(testenv.SandboxEnv()), filepath.Join(dir, "f.yaml")
	sh.run(0, "test", "record", sh.run(0, "run", file, "--json").decode(t).ID, file)
	contains(t, textOf(t, dir, "f.test.yaml"), "source: import random", "exit_code: 0")
}

// The first branch never gets its answer: the second one's timeout ends the run.
func TestRecordingOfAFailureBesideACallInFlight(t *testing.T) {
	model := scripted.New(t)
	t.Cleanup(model.Hold(0))
	t.Cleanup(model.HoldHit(0))
	dir := project(t, "f.yaml", `name: f
nodes:
  - {name: S, start: {}}
  - {name: Slow, model: {prompt: hi}}
  - {name: Late, http: {url: "`+model.URL+`/echo"}, timeout: 50ms}
  - {name: D, output: {}}
edges: [{from: S, to: Slow}, {from: S, to: Late}, {from: Slow, to: D}, {from: Late, to: D}]
`)
	sh, file := newShell(t).with(model.Env()), filepath.Join(dir, "f.yaml")
	sh.run(0, "test", "record", sh.run(exitFailed, "run", file, "--json").decode(t).ID, file)
	contains(t, textOf(t, dir, "f.test.yaml"), "unfinished: true", "reason: TIMEOUT")
}
