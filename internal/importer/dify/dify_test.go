package dify_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

// trial is an imported fixture on a bench.
type trial struct {
	*importtest.Bench
	t        *testing.T
	imported *registryv1.ImportFlowResponse
}

// load imports a fixture, after replacing texts in it.
func load(t *testing.T, name string, replacements ...string) trial {
	t.Helper()
	export, err := os.ReadFile("testdata/" + name + ".yml")
	if err != nil {
		t.Fatal(err)
	}
	return trial{importtest.New(t), t, importtest.Import(t, strings.NewReplacer(replacements...).Replace(string(export)))}
}

// gives runs the flow on an input and compares its output. Both are JSON.
func (f trial) gives(input, want string, args ...string) {
	f.t.Helper()
	run := f.Run(f.imported.GetText(), append(args, "--input-json", input)...)
	if got, _ := json.Marshal(run.Output); run.State != "SUCCEEDED" || string(got) != want {
		f.t.Fatalf("%s gives %s %s %v, want %s, from:\n%s", input, run.State, got, run.Error, want, f.imported.GetText())
	}
}

func (f trial) reports(id, fidelity, words string) {
	f.t.Helper()
	i := slices.IndexFunc(f.imported.GetNodes(), func(n *registryv1.ImportedNode) bool { return n.GetId() == id })
	if n := f.imported.GetNodes()[i]; n.GetFidelity() != fidelity || !strings.Contains(strings.Join(n.GetNotes(), " "), words) {
		f.t.Errorf("the report says %v, want %s and %q", n, fidelity, words)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %s", part, text)
		}
	}
}

func TestBranchesAndAggregators(t *testing.T) {
	f := load(t, "branches")
	f.gives(`{"input": "Ada", "amount": 100}`, `{"group":100,"text":"Ada asks for 100"}`)
	f.gives(`{"input": "!", "amount": 100, "tier": "gold"}`, `{"group":" loud","text":" loud"}`)
	f.gives(`{"input": "Ada", "amount": 3.0}`, `{"group":100,"text":"three"}`)
	f.gives(`{"input": " "}`, `{"group":100,"text":"basic"}`)
	if run := f.Run(f.imported.GetText(), "--input-json", `{"input": "a", "tier": "lead"}`); run.State != "REFUSED" {
		t.Errorf("a tier that is no option gives %v", run)
	}
	f.reports("check", "exact", "never taken")
	f.reports("stray", "approximate", "left out")
}

func TestAConversation(t *testing.T) {
	f := load(t, "chat")
	f.Answer = func(chat importtest.Chat) string { return "<" + chat.System + "|" + chat.Prompt + ">" }
	reply := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	f.gives(`"one"`, reply("Hello {name}! <So far: hi|Q: one> (12, turn 1)"), "--session", "s")
	f.gives(`"two"`, reply("<So far: hi+one|Q: two> (34, turn 2)"), "--session", "s")
	f.gives(`"three"`, reply("<So far: hi+one+two|Q: three> (78, turn 3)"), "--session", "s")
	f.gives(`"new"`, reply("Hello {name}! <So far: hi|Q: new> (12, turn 1)"), "--session", "other")
	third := f.Chats()[2].Body
	var turns []string
	for _, message := range third.Get("messages").List()[1:] {
		turns = append(turns, message.Get("content").String())
	}
	if !slices.Equal(turns, []string{"two", "<So far: hi+one|Q: two> (34, turn 2)", "Q: three"}) {
		t.Errorf("with a window of one turn the model is sent %q", turns)
	}
	if third.Get("model").String() != "qwen/small" || third.Get("temperature").String() != "0.2" || third.Get("presence_penalty").String() != "0.5" {
		t.Errorf("the request is %v", third)
	}
	f.reports("llm", "approximate", "top_k")
	holds(t, strings.Join(f.imported.GetNotes(), " "), "moderation")
}

func TestAStreamedAnswerFollowsTheEarlierOnes(t *testing.T) {
	f := load(t, "chat", "provider: tongyi", "provider: openai", "source: new, target: say", "source: llm, target: say",
		"{{#llm.text#}} ({{#conversation.copy#}}, turn {{#sys.dialogue_count#}})", "{{#llm.text#}}")
	holds(t, f.imported.GetText(), "transform: {}")
	for _, want := range []string{"Hello {name}! An answer.\n", "An answer.\n"} {
		if stdout, stderr, _ := f.Command(f.imported.GetText(), "run", "hi", "--session", "s"); stdout != want {
			t.Errorf("the output is %q, want %q: %s", stdout, want, stderr)
		}
	}
}

func TestListsAndIteration(t *testing.T) {
	f := load(t, "lists")
	f.Answer = func(chat importtest.Chat) string { return chat.Prompt }
	f.gives(`{"text": "{\"numbers\": [0, 40, -3, 4, -6]}"}`, `{"first":4,"ok":1,"shares":["0:3",null,"2:-4"]}`)
	f.gives(`{"text": "no JSON"}`, `{"first":null,"ok":0,"shares":[]}`)
	f = load(t, "lists", "continue-on-error", "remove-abnormal-output")
	f.Answer = func(importtest.Chat) string { return `{"numbers": [0, 6]}` }
	f.gives(`{"text": "any"}`, `{"first":6,"ok":1,"shares":["0:2"]}`)
}

func TestLoopsEndByConditionCountOrExit(t *testing.T) {
	f := load(t, "loop")
	f.gives(`"5"`, `"2,4,8,. ends at 8"`, "--session", "s")
	f.gives(`"999"`, `"2,4,8,16,. ends at 16"`, "--session", "s")
	f.gives(`"7"`, `"2,. ends at 2"`, "--session", "s")
	f.gives(`"0"`, `". ends at 1"`)
}

func TestRequests(t *testing.T) {
	f := load(t, "http")
	f.Web = func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"POST": 200, "PUT": 404, "GET": 503}[r.Method])
		_, _ = w.Write([]byte(`{ "id": 7 }`))
	}
	f.gives(`{"path": "a/b c", "note": "\"&", "n": 3}`, `{"body":"{ \"id\": 7 }","code":299,"down":"failed: True","spare":"none","status":404}`)
	hits := f.Hits()
	if len(hits) != 6 {
		t.Fatalf("with two retries the requests are %v", hits)
	}
	holds(t, hits[0].Target+" "+hits[0].Body+" "+hits[0].Header.Get("Authorization"), `/v1/orders?q=%22%26 {"note":"\"&","n":3,"text":"3"} Bearer `+importtest.Key)
	holds(t, hits[1].Body+" "+hits[1].Header.Get("X-Api-Key"), "a=%22%26 "+importtest.Key)
	holds(t, hits[5].Target, "a%2Fb%2520c") // The bench puts the address in a query.
	if all := f.imported.String(); strings.Contains(all, "the-shops-secret") || strings.Contains(all, "pasted-key-value") {
		t.Errorf("a key is left in %s", all)
	}
	if got := f.imported.GetSecretVariables(); !slices.Equal(got, []string{"SHOP", "SHOP_EXAMPLE_KEY"}) {
		t.Errorf("the secrets are %q", got)
	}
}

func TestToolsKnowledgeFilesAndAgents(t *testing.T) {
	f := load(t, "tools")
	f.Answer = func(chat importtest.Chat) string {
		if strings.Contains(chat.System, "Mind s1") {
			return strings.Fields(chat.Prompt)[0]
		}
		return strings.Join(chat.Results, " & ")
	}
	f.Run("name: fill\nnodes: [{name: S, start: {}}, {name: I, ingest: {knowledge_base: tools-knowledge}}, {name: O, output: {}}]", "Otters hold hands.")
	args := []string{"--session", "s1", "--file", f.File("a.txt", "Dear reader")}
	f.gives(`"Research otters"`, `"Research: text"`, args...)
	prompt := f.Chats()[1].Prompt
	holds(t, prompt, "URL: http", "The text of a page.", "/ Otters hold hands. /", `"content":"Otters hold hands."`)
	if !regexp.MustCompile(`^20\d\d\|(0[1-9]|1[0-2]) [AP]M /`).MatchString(prompt) {
		t.Errorf("the time is not formatted in %s", prompt)
	}
	f.gives(`"Files please"`, `"a.txt: Dear reader"`, args...)
	sums := f.Run(f.imported.GetText(), append(args, "--input-json", `"Sums please"`)...)
	said, _ := sums.Output.(string)
	holds(t, said, "42 & ", "has no equal here")
	if run := f.Run(f.imported.GetText(), append(args, "--input-json", `"Payments please"`)...); run.Error.Reason != "UNSUPPORTED" || run.Error.Node != "pay" {
		t.Errorf("the plug-in gives %v", run)
	}
	f.reports("pay", "unsupported", "acme/till/till")
	f.reports("agent", "unsupported", `"refund" is switched off`)
}

func TestCodeWithDefaultsAndFlattenedResults(t *testing.T) {
	testenv.Sandbox(t)
	f := load(t, "code")
	f.gives(`{"text": "[{\"tags\": [\"a\", \"b\"]}, {\"tags\": [\"c\"]}]"}`, `{"tags":["a","b","c"]}`)
	f.gives(`{"text": "no JSON"}`, `{"tags":["spare"]}`)
}

func TestKeysInCodeAndParametersAreRemoved(t *testing.T) {
	const key = "4f9a7c21e0b35d68aa17"
	code := load(t, "code", "def main(row)", "APP_KEY = '"+key+"'\\ndef main(row)")
	request := load(t, "http", "params: '", `params: "sort_key:newest\nkey:`+key+`", unused: '`)
	for _, f := range []trial{code, request} {
		if all := f.imported.String(); strings.Contains(all, key) || !strings.Contains(all, "is removed") {
			t.Errorf("the key is left, or removed silently, in %s", all)
		}
	}
	holds(t, request.imported.GetText(), "sort_key: newest")
}

func TestAnMCPTool(t *testing.T) {
	f := load(t, "tools", "provider_id: acme/till/till, tool_name: charge",
		"provider_type: mcp, provider_id: till, tool_name: echo, tool_parameters: {text: {type: mixed, value: 'for {{#sys.query#}}'}}")
	f.Web, f.Answer = echoServer().ServeHTTP, func(importtest.Chat) string { return "Payments" }
	f.gives(`"me"`, `"echo: for me"`)
	f.reports("pay", "approximate", "set the base_url of the connection till")
}

func TestAnImageTool(t *testing.T) {
	f := load(t, "tools", "provider_id: acme/till/till, tool_name: charge", "provider_id: dalle, tool_name: dalle3, tool_parameters: {prompt: {type: mixed, value: '{{#sys.query#}}'}}",
		"pay.text", "pay.files")
	holds(t, f.imported.GetText(), `generate_image: {model: openai/dall-e-3, prompt: "{input}"}`, `"{pay.files}"`)
}

// echoServer is an MCP server whose one tool repeats its text.
func echoServer() http.Handler {
	type arguments struct {
		Text string `json:"text"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "echo: " + in.Text}}}, nil, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
}

func TestAppsWithoutAGraph(t *testing.T) {
	for _, c := range []struct{ mode, agent, input, want string }{
		{"chat", "false", `{"language": "Welsh", "query": "Hi"}`, `"Speak Welsh, and keep {{this}}.|Hi|"`},
		{"agent-chat", "true", `{"language": "Welsh", "query": "Hi"}`, `"Speak Welsh, and keep {{this}}.|Hi|42"`},
		{"completion", "false", `{"language": "Czech"}`, `"|Speak Czech, and keep {{this}}.|"`},
	} {
		f := load(t, "basic", "mode: chat", "mode: "+c.mode, "enabled: false", "enabled: "+c.agent)
		f.Answer = func(chat importtest.Chat) string {
			return chat.System + "|" + chat.Prompt + "|" + strings.Join(chat.Results, "")
		}
		f.gives(c.input, c.want)
		holds(t, f.imported.GetText(), "model: deepseek/small", "max_tokens: 50", "transform: {}") // An empty transform lets the answer stream.
	}
}
