package cli

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// project writes files, given as names and texts in turn, into a new folder.
func project(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func textOf(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (sh *shell) with(variables []string) *shell {
	for _, pair := range variables {
		name, text, _ := strings.Cut(pair, "=")
		sh.env[name] = text
	}
	return sh
}

const reviseFlow = `name: revise
nodes:
  - {name: Start, start: {}}
  - {name: Draft, model: {prompt: "Write {input}"}, max_retries: 1, retry_interval: 1h}
  - {name: Good, condition: {operator: contains, value: good}}
  - {name: Pause, wait: {duration: 30d}}
  - {name: Send, subflow: {flow: send}}
  - {name: Done, output: {}}
edges:
  - {from: Start, to: Draft}
  - {from: Draft, to: Good}
  - {from: Good, port: "false", to: Draft}
  - {from: Good, port: "true", to: Pause}
  - {from: Pause, to: Send}
  - {from: Send, to: Done}
---
name: send
nodes:
  - {name: Start, start: {}}
  - {name: Check, approval: {message: "Send {input}?"}}
  - {name: Post, http: {connection: published, url: /send, body: "{input}"}, on_error: default, default_value: lost}
  - {name: Done, output: {}}
`

func TestStandInsDriveTheRealEngine(t *testing.T) {
	sh := newShell(t)
	dir := project(t, "f.yaml", reviseFlow, "f.test.yaml", `tests:
  - name: retry, cycle, timer and subflow
    input: a poem
    stand_ins:
      Draft: [{fail: down}, {reply: bad, usage: {input_tokens: 5, cost: 0.1}}, {reply: good, usage: {output_tokens: 2, cost: 0.2}}]
      Send/Post: {output: {id: 9007199254740993}}
    decisions: {Send/Check: approve}
    expect:
      output: {id: 9007199254740993}
      path: [Start, Draft, Good, Draft, Good, Pause, Send, Send/Start, Send/Check, Send/Post, Send/Done, Done]
      nodes:
        Draft: {response: good, runs: 2, request: {ends_with: Write a poem}}
        Send/Check: {request: "Send good?", port: approve}
        Send/Post: {status: 200}
      cost: 0.3
      tokens: {less_than: 8, greater_than: 6}
  - name: handled failure
    stand_ins: {Draft: {output: good}, Send/Post: {fail: {reason: HTTP_ERROR, message: gone}}}
    decisions: {Send/Check: approve}
    expect: {output: lost, nodes: {Send/Post: {error: gone}}}
  - name: expiry
    stand_ins: {Draft: {reply: good}}
    decisions: {Send/Check: expire}
    expect: {state: stopped, error: {reason: REJECTED}, not_run: Send/Post}
`)
	contains(t, sh.run(0, "test", dir).stdout, "3 passed, 0 failed")
	contains(t, sh.run(0, "test", filepath.Join(dir, "f.yaml"), "--run", "EXPIRY").stdout, "1 passed")
	contains(t, sh.run(exitInvalid, "test", dir, "--run", "nothing").stderr, "no test's name matches")
	left, _ := os.ReadDir(sh.env["HEADRACE_DATA_DIR"])
	same(t, len(left), 0)
}

func TestEachFaultOfATestIsReported(t *testing.T) {
	const fine = "stand_ins: {Draft: {reply: good}, Send/Post: {output: sent}}, decisions: {Send/Check: approve}"
	for _, c := range []struct {
		test string
		code int
		want string
	}{
		{fine + ", expect: {output: lost}", exitFailed, "want: equals \"lost\"\n     got: \"sent\""},
		{fine + ", expect: {output: {containz: s}}", exitFailed, `did you mean "contains"?`},
		{fine + ", expect: {state: failed}", exitFailed, "the state is succeeded, not failed"},
		{fine + ", expect: {not_run: [Pause]}", exitFailed, `"Pause" ran`},
		{fine + ", expect: {path: [Start, Done]}", exitFailed, "+Draft"},
		{fine + ", expect: {tool_calls: [refund]}", exitFailed, "want: refund\n     got: none"},
		{fine + ", expect: {nodes: {Draft: {respons: good}}}", exitFailed, `did you mean "response"?`},
		{fine + ", expect: {cost: {less_than: 1}}", exitFailed, "cost cannot be checked"},
		{"input: x", exitFailed, "stand_ins:\n        Draft: {reply: TEXT}"},
		// Neither on_error nor an expected failure may hide a missing stand-in.
		{"stand_ins: {Draft: {reply: good}}, decisions: {Send/Check: approve}", exitFailed, "Send/Post: {output: VALUE}"},
		{"stand_ins: {Draft: [{reply: bad}]}, expect: {state: failed}", exitFailed, "none left"},
		{"stand_ins: {Draft: {reply: good}}", exitFailed, "Send/Check: approve"},
		{"stand_ins: {Draft: [{reply: good}, {reply: more}]}, expect: {state: waiting}", exitFailed, "only 1 of the 2 stand-ins"},
		{"stand_ins: {Draft: {reply: good}, Send/Post: {output: 1}}, expect: {state: waiting}", exitFailed, `"Send/Post" was never used`},
		{"stand_ins: {Darft: {reply: good}}", exitInvalid, `f.test.yaml:2:27: no node "Darft" in the flow "revise"; did you mean "Draft"?`},
		{"expect: {not_run: [Post]}", exitInvalid, `did you mean "Send/Post"?`},
		{"stand_ins: {Good: {port: ture}}", exitInvalid, `did you mean "true"?`},
		{"stand_ins: {Draft: {reply: a, fail: b}}", exitInvalid, "exactly one of"},
		{"expcet: {}", exitInvalid, `did you mean "expect"?`},
		{"expect: {output: {regex: '('}}", exitInvalid, "does not compile"},
		{"files: [none.txt]", exitInvalid, `there is no file "none.txt"`},
	} {
		got := newShell(t).run(c.code, "test", project(t, "f.yaml", reviseFlow, "f.test.yaml", "tests:\n  - {name: t, "+c.test+"}\n"))
		contains(t, got.stdout+got.stderr, c.want)
	}
	contains(t, newShell(t).run(exitInvalid, "test", t.TempDir()).stderr, "there is no test in")
	contains(t, newShell(t).run(exitInvalid, "test", project(t, "f.yaml", reviseFlow, "f.test.yaml", "# later\n")).stderr, "has no test")
}

func TestOnlyLiveReachesTheOutside(t *testing.T) {
	model := scripted.New(t)
	sh := newShell(t).with(model.Env())
	for _, node := range []string{
		"model: {}", "http: {url: '" + model.URL + "/echo'}", "load_document: {url: '" + model.URL + "/echo'}",
		"guardrail: {policies: [judged]}", "retrieve: {knowledge_base: elsewhere}", "embed: {model: openai/e}", "mcp: {operation: list_tools, url: '" + model.URL + "'}",
	} {
		flow := "name: f\nnodes: [{name: S, start: {}}, {name: N, " + node + "}, {name: D, output: {}}]\n---\n{kind: guardrail, name: judged, rules: [{judge: {criteria: kind}}]}\n"
		contains(t, sh.run(exitFailed, "test", project(t, "f.yaml", flow, "f.test.yaml", "tests: [{name: t, input: hi}]")).stdout, "would reach the outside")
	}
	same(t, len(model.Requests())+len(model.Hits()), 0)
	flow := "name: f\nnodes: [{name: S, start: {}}, {name: N, model: {}}, {name: D, output: {}}]\n"
	sh.run(0, "test", "--live", project(t, "f.yaml", flow, "f.test.yaml", "tests: [{name: t, input: hi, expect: {output: HI}}]"))
	same(t, len(model.Requests()), 1)
}

func TestCasesShareNothing(t *testing.T) {
	newShell(t).run(0, "test", project(t, "a.txt", "pears", "b.txt", "plums", "f.yaml", `name: f
nodes:
  - {name: Start, start: {}}
  - {name: Store, ingest: {knowledge_base: fruit, documents: run.files}}
  - {name: Find, retrieve: {knowledge_base: fruit, query: pears plums}}
  - {name: Judge, guardrail: {policies: [judged]}}
  - {name: Keep, set: {mode: append, values: {seen: "{Find.output}"}}}
  - {name: Clock, current_time: {}}
  - {name: Done, output: {}}
---
{kind: guardrail, name: judged, rules: [{judge: {criteria: kind}}]}
`, "f.test.yaml", `tests:
  - {name: a, files: a.txt, variables: {seen: [figs]}, verdicts: {Judge: pass}, expect: {variables: {seen: [figs, pears]}}}
  - {name: b, files: b.txt, session: test, now: "2030-01-31T09:00:00Z", verdicts: {Judge: pass}, expect: {variables: {seen: [plums]}, output: {starts_with: "2030-01-31"}}}
  - {name: c, files: b.txt, verdicts: {Judge: block}, expect: {state: stopped, error: {reason: BLOCKED}}}
`))
}

func TestReportsForMachines(t *testing.T) {
	dir := project(t, "f.yaml", reviewFlow, "bad.test.yaml", "tests: [{name: t}]", "f.test.yaml", `tests:
  - {name: "a <b> & c", input: hi, decisions: {Check: {decision: approve, note: fine}}, expect: {output: hi (fine)}}
  - {name: wrong, input: hi, decisions: {Check: approve}, expect: {output: "]]>"}}
`)
	var report flowtest.Report
	same(t, json.Unmarshal([]byte(newShell(t).run(exitInvalid, "test", dir, "--json", "--junit", filepath.Join(dir, "out", "j.xml")).stdout), &report), nil)
	same(t, [4]int{report.Passed, report.Failed, len(report.Errors), report.Tests[1].Problems[0].Line}, [4]int{1, 1, 1, 3})
	var junit struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
			Error   string `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	same(t, xml.Unmarshal([]byte(textOf(t, dir, "out", "j.xml")), &junit), nil)
	same(t, junit.Cases[0].Name+junit.Cases[0].Failure, "a <b> & c")
	contains(t, junit.Cases[1].Failure, "output is not as expected")
	contains(t, junit.Cases[2].Error, "there is no bad.yaml")
}

func TestConnectionsOfAnyTypeAreMadeUp(t *testing.T) {
	newShell(t).run(0, "test", project(t, "f.yaml", `name: f
nodes:
  - {name: Start, start: {}}
  - {name: Query, sql: {connection: db, statement: SELECT 1}}
  - {name: Past, memory: {store: redis, connection: cache}}
  - {name: Cloud, memory: {store: agentcore, connection: cloud, memory_type: short_term, memory_id: m-0123456789}}
  - {name: Done, output: {}}
`, "f.test.yaml", "tests: [{name: t, stand_ins: {Query: {output: [{n: 1}]}}, expect: {nodes: {Query: {rows.0.n: 1}}}}]"))
}

func TestStandInsForAnAgentsServerAndRetriever(t *testing.T) {
	newShell(t).run(0, "test", project(t, "f.yaml", `name: f
nodes:
  - {name: Start, start: {}}
  - {name: Agent, agent: {tools: [{mcp: {connection: tools}}], retrievers: [{knowledge_base: notes}]}}
  - {name: Done, output: {}}
`, "f.test.yaml", `tests:
  - name: t
    input: hi
    stand_ins:
      Agent: [{tool_calls: [{name: stock, arguments: {id: 1}}]}, {reply: "Seven [1]."}]
      Agent/mcp: {output: [{name: stock, input_schema: {type: object}}]}
      Agent/stock: {output: 7 left}
      Agent/search_notes: {output: [Bells ring.]}
    expect:
      tool_calls: [{name: stock, arguments: {id: 1}}]
      sources: [{text: Bells ring.}]
      nodes: {Agent: {request: {contains: [7 left, Bells ring.]}}}
`))
}

func TestNotRunKnowsTheToolsOfAServer(t *testing.T) {
	const flow = `name: f
nodes:
  - {name: Start, start: {}}
  - {name: Agent, agent: {tools: [{mcp: {connection: tools, prefix: shop_}}, {name: refund, calculator: {}}]}}
  - {name: Done, output: {}}
`
	for name, want := range map[string]string{
		"shop_stock": "", "refund": "", "shop_stokc": `did you mean "shop_stock"?`, "refnud": `did you mean "refund"?`, "stock": `no tool "stock"`,
	} {
		code := exitFailed
		if want == "" {
			code = 0
		}
		test := "tests: [{name: t, input: hi, stand_ins: {Agent: {reply: No.}, Agent/mcp: {output: [{name: stock, input_schema: {type: object}}]}}, expect: {not_run: [Agent/" + name + "]}}]"
		contains(t, newShell(t).run(code, "test", project(t, "f.yaml", flow, "f.test.yaml", test)).stdout, want)
	}
}

func TestNotRunKnowsAnAgentsRetrievers(t *testing.T) {
	const flow = "name: f\nnodes: [{name: S, start: {}}, {name: A, agent: {retrievers: [{knowledge_base: notes, mode: tool}]}}, {name: D, output: {}}]\n"
	test := func(code int, name string) result {
		return newShell(t).run(code, "test", project(t, "f.yaml", flow, "f.test.yaml", "tests: [{name: t, input: hi, stand_ins: {A: {reply: No.}}, expect: {not_run: [A/"+name+"]}}]"))
	}
	test(0, "search_notes")
	got := test(exitInvalid, "search_notse")
	contains(t, got.stdout+got.stderr, `did you mean "A/search_notes"?`)
}
