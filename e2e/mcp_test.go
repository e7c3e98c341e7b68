package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestMCPOnThePythonSDK(t *testing.T) {
	url := testenv.PythonMCP(t)
	inBoth(t, func(t *testing.T, w *workspace) {
		call := func(fields string, more ...string) *executorv1.Run {
			return w.try(url, append([]string{`{name: M, mcp: {url: "{input}", ` + fields + `}}`}, more...)...)
		}
		succeeded(t, call("operation: list_tools", `{name: T, transform: {template: "{{ M_tools | map(attribute='name') | join(' ') }}"}}`), "add docs.search picture refuse")
		same(t, "a large sum", call("tool: add, arguments: {a: 9007199254740992}").GetOutputJson(), `{"result":9007199254740993}`)
		succeeded(t, call("tool: docs.search, arguments: {query: té}"), "Page 4 covers té.")
		failed(t, call("tool: refuse"), "MCP_TOOL_ERROR", "out of stock")
		failed(t, call("tools: [ad]"), "MCP_TOOL_NOT_FOUND", `"add"`)
		id := fromJSON[string](t, call("tool: picture", `{name: T, transform: {value: "{M.content.0.file_id}"}}`).GetOutputJson())
		same(t, "the file", w.rest("GET", "/v1/files/"+id, "").expect(t, 200), "\x89PNG\r\n\x1a\n")

		succeeded(t, w.try(url, `{name: A, agent: {tools: [{mcp: {url: "{current_output}", prefix: py_}}]}}`), "done")
		same(t, "tools", toolsOffered(t, w.awaitModel(0)), []string{"py_add", "py_docs_search", "py_picture", "py_refuse"})
		mentions(t, string(w.awaitModel(1).Body), "4242", "Page 4 covers tea.", "out of stock", "image/png, 8 bytes", "do not fit")
	}, calling("py_add", `{"a": 4241}`, "py_docs_search", `{"query": "tea"}`, "py_refuse", "{}", "py_picture", "{}", "py_add", `{"a": "x"}`), scripted.Entry{Text: "done"})
}

func TestAnMCPSessionServesOneRun(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		server := newSessionServer(t, "")
		call := func(name, tool string) string {
			return fmt.Sprintf(`{name: %s, mcp: {url: "{input}", tool: %s, arguments: {n: 1}}}`, name, tool)
		}
		for run := range int32(2) {
			succeeded(t, w.try(server.url, call("A", "echo"), call("B", "echo")), `got {"n":1}`)
			same(t, "handshakes", server.handshakes.Load(), run+1)
		}
		succeeded(t, w.try(server.url, call("A", "restart"), call("B", "echo")), `got {"n":1}`)
		same(t, "handshakes, after a lost session", server.handshakes.Load(), 4)
		same(t, "calls", server.calls.Load(), 6)
	})
}

func TestMCPGuards(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		const key = "mcp-secret-key"
		server, elsewhere := newSessionServer(t, key), w.server.URL+"/echo"
		w.publishWithSecret(fmt.Sprintf(`{kind: connection, name: crm, type: mcp, base_url: %q, headers: {X-Key: "{secret}"}, secret_env: SECRET}`, server.url), key)
		try := func(fields string) *executorv1.Run { return w.try("", `{name: M, mcp: `+fields+`}`) }
		succeeded(t, try(`{connection: crm, tool: leak}`), "the key is [redacted]")
		failed(t, try(`{url: "`+server.url+`"}`), "MCP_UNAUTHORIZED", "401")
		failed(t, try(`{connection: crm, url: "`+elsewhere+`"}`), "BAD_URL", "alone")
		failed(t, try(`{url: "`+listen(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)+`"}`), "MCP_ERROR", "redirects")
		same(t, "requests elsewhere", len(w.server.Hits()), 0)
		failed(t, try(`{connection: crm, tool: flood}`), "REPLY_TOO_LARGE")
		failed(t, try(`{connection: crm, tool: absent}`), "MCP_ERROR", "absent")
		failed(t, try(`{connection: crm, tool: vanish}`), "MCP_UNREACHABLE")
		failed(t, try(`{connection: crm, tool: hang}, timeout: 200ms`), "TIMEOUT")
		failed(t, try(`{connection: crm, tool: echo, arguments: [1]}`), "BAD_ARGUMENTS")
	})
}

func TestMCPReachesOnlyPublicAddresses(t *testing.T) {
	t.Parallel()
	server := newSessionServer(t, "")
	file := writeFile(t, "list.yaml", chain("list", `{name: M, mcp: {url: "{input}"}}`))
	localShell(t).headrace("run", file, server.url).expect(t, 1, "not a public address")
	same(t, "handshakes", server.handshakes.Load(), 0)
}

func TestAnAgentWithSeveralMCPServers(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		first, second := newSessionServer(t, ""), newSessionServer(t, "")
		agent := strings.NewReplacer("FIRST", first.url, "SECOND", second.url).Replace(`{name: A, agent: {
      tools: [{mcp: {url: "FIRST"}}, {mcp: {url: "SECOND", tools: [echo]}, requires_approval: true},
        {mcp: {url: BASE/absent}, on_error: default, default_value: [x]}],
      skills: [{name: keys, description: Keys, keywords: [key], prompt_fragment: Careful., enables_tools: [leak, flood]}]}}`)
		run := w.try("hello", agent)
		same(t, "tools", toolsOffered(t, w.awaitModel(0)), []string{"echo", "hang", "odd_schema", "restart", "vanish", "echo_2"})
		approval := pending(t, run, 1)[0]
		mentions(t, approval.GetMessage(), "echo_2", `{"n":2}`)
		same(t, "calls before the approval", second.calls.Load(), 0)
		w.approve(approval.GetId())
		succeeded(t, w.ended(run.GetId()), "done")
		for _, result := range []string{`got {}`, `odd {"n":"y"}`, `got {"n":2}`, `no tool "leak"`, "MCP_UNREACHABLE"} {
			same(t, "the model got "+result, holdsText(w.awaitModel(1).JSON, result), true)
		}
		same(t, "calls", [2]int32{first.calls.Load(), second.calls.Load()}, [2]int32{2, 1})
		var traced []string
		for id := range w.steps(run.GetId()) {
			traced = append(traced, id)
		}
		mentions(t, strings.Join(traced, " "), "/odd_schema", "/echo_2", "/vanish")

		failed(t, w.try(first.url, `{name: A, agent: {tools: [{mcp: {url: "{input}"}}],
      skills: [{name: keys, description: Keys, prompt_fragment: Careful., enables_tools: [leek]}]}}`), "MCP_TOOL_NOT_FOUND", `"leak"`)
		failed(t, w.try("", `{name: A, agent: {tools: [{mcp: {url: BASE/absent}}]}}`), "MCP_ERROR")
	}, calling("echo", "{}", "odd_schema", `{"n": "y"}`, "echo_2", `{"n": 2}`, "leak", "{}", "vanish", "{}"), scripted.Entry{Text: "done"})
}
