package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestAnAgentIsInlineNamedOrRegistered(t *testing.T) {
	const fields = `system_prompt: "Be brief about {input}.", tools: [{use: double}]`
	turn := []scripted.Entry{calling("double", `{"n": 21}`), {Text: "done"}}
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(`{kind: tool, name: double, description: Doubles., parameters: {type: object, properties: {n: {type: number}}}, calculator: {expression: "2*{args.n}"}}` +
			"\n---\n{kind: agent, name: stored, " + fields + "}")
		for i, text := range []string{
			chain("f", `{name: A, agent: {prompt: "Own {input}", `+fields+`}}`),
			chain("f", `{name: A, agent: {prompt: "Own {input}", use: named}}`) + "agents: [{name: named, " + fields + "}]",
			chain("f", `{name: A, agent: {prompt: "Own {input}", use: stored}}`),
		} {
			w.publish(text)
			succeeded(t, w.run("f", "tea"), "done")
			mentions(t, string(w.awaitModel(2*i).Body), "Be brief about tea.", "Own tea", "Doubles.")
			same(t, "results", w.toolResults(2*i+1), []string{"42"})
		}
	}, slices.Repeat(turn, 3)...)
}

func TestToolsOfEachKind(t *testing.T) {
	const word = `parameters: {type: object, properties: {w: {type: string}, n: {type: integer, default: 3}}}, `
	cases := []struct{ tool, arguments, want string }{
		{word + `transform: {template: "{{ Before_output }} {{ args.w }} {{ args.n }} {{ input }}"}`, `{"w": "{input}"}`, "upstream {input} 3 x"},
		{word + `transform: {}`, `{"w": "a", "other": 1, "n": 9007199254740993}`, `{"n":9007199254740993,"w":"a"}`},
		{word + `transform: {}`, `{"n": "3"}`, "want integer"},
		{word + `transform: {}`, `[1]`, "must be a JSON object"},
		{word + `transform: {}`, `{"w": `, "not JSON"},
		{word + `condition: {key: args.w, operator: contains, value: b}`, `{"w": "abc"}`, `"port":"true"`},
		{word + `if_else: {text: "{args.w}", match_text: b, operator: equals}`, `{"w": "abc"}`, `"port":"false"`},
		{word + `router: {key: args.w, routes: [{name: bee, operator: equals, value: b}], default_route: other}`, `{"w": "b"}`, `"route":"bee"`},
		{word + `iteration: {items: args.w, template: "<{{ item }}>", separator: ""}`, `{"w": "a\nb"}`, "<a><b>"},
		{word + `set: {values: {last: "{args.w}"}}`, `{"w": "kept"}`, "kept"},
		{`wait: {duration: 1ms}`, `{}`, "upstream"},
		{`calculator: {expression: "1+1"}`, `{"expression": "5*5"}`, "2"},
		{`transform: {template: "{{ 'é' * 205 }}"}`, `{}`, strings.Repeat("é", 200) + "\n[cut: 5 more characters]"},
		{`http: {url: BASE/missing}, on_error: default, default_value: spare`, `{}`, "spare"},
		{`wait: {duration: 1h}, timeout: 20ms`, `{}`, "TIMEOUT"},
		{`subflow: {flow: greet}`, `{"who": "Ada"}`, "Hello, Ada"},
		{`subflow: {flow: greet}`, `{}`, "missing property"},
		{`subflow: {flow: count}`, `{"input": [5, 6]}`, "2 items"},
	}
	var tools, calls []string
	for i, c := range cases {
		tools, calls = append(tools, fmt.Sprintf("{name: t%d, %s}", i, c.tool)), append(calls, fmt.Sprint("t", i), c.arguments)
	}
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("greet", `{name: T, transform: {value: "Hello, {input.who}"}}`) + "input_schema: {type: object, properties: {who: {type: string}}, required: [who]}\n---\n" +
			chain("count", `{name: T, transform: {template: "{{ input | length }} items"}}`) + "input_schema: {type: array}\n---\n" +
			chain("all", `{name: Before, transform: {value: upstream}}`, `{name: A, agent: {max_result_length: 200, tools: [`+strings.Join(tools, ", ")+`]}}`,
				`{name: After, transform: {value: "{A.response} {session.last}"}}`))
		succeeded(t, w.ended(w.start("all", "x")), "done kept")
		results := w.toolResults(1)
		for i, c := range cases {
			mentions(t, results[i], c.want)
		}
	}, calling(calls...), scripted.Entry{Text: "done"})
}

func TestAnAgentAsATool(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("boss", `{name: A, agent: {tools: [{name: helper, agent: {use: clerk}}]}}`) +
			`agents: [{name: clerk, description: Looks things up., tools: [{requires_approval: true, ` + echoTool + `}]}]`)
		run := w.run("boss", "x")
		w.approve(pending(t, run, 1)[0].GetId())
		succeeded(t, w.ended(run.GetId()), "done")
		mentions(t, string(w.awaitModel(0).Body), "Looks things up.")
		same(t, "the inner prompt", w.prompts()[1], "Find a")
		same(t, "results", w.toolResults(3), []string{"found"})
		same(t, "the inner tool", w.steps(run.GetId())["A/1/0/helper/1/0/echo"].GetState(), executorv1.Step_SUCCEEDED)
	}, calling("helper", `{"prompt": "Find a"}`), echoing("a"), scripted.Entry{Text: "found"}, scripted.Entry{Text: "done"})
}

func TestTheCallsOfARoundRunSideBySide(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("both", `{name: A, agent: {tools: [{`+echoTool+`}]}}`))
		release := w.server.HoldHit(0)
		id := w.start("both", "x")
		w.awaitHit(1)
		release()
		succeeded(t, w.ended(id), "done")
		results := w.toolResults(1)
		mentions(t, results[0], "/echo/a")
		mentions(t, results[1], "/echo/b")
	}, calling("echo", `{"id": "a"}`, "echo", `{"id": "b"}`), scripted.Entry{Text: "done"})
}

func TestEachGatedCallHasItsOwnDecision(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("gated", `{name: A, agent: {tools: [{requires_approval: true, `+echoTool+`}, {name: brief, requires_approval: true, expires_after: 10ms, http: {url: BASE/echo/late}}]}}`))
		id := w.start("gated", "x")
		about := func(count int, text string) string {
			var asked []*executorv1.Approval
			eventually(w.ctx, t, "the approvals are pending", func() bool {
				asked = w.settled(id).GetApprovals()
				return len(asked) == count && slices.ContainsFunc(asked, func(a *executorv1.Approval) bool { return strings.Contains(a.GetMessage(), text) })
			})
			return asked[slices.IndexFunc(asked, func(a *executorv1.Approval) bool { return strings.Contains(a.GetMessage(), text) })].GetId()
		}
		w.approve(about(2, `echo with {"id":"a"}`))
		second := about(1, `{"id":"b"}`)
		same(t, "the agent's step", w.steps(id)["A"].GetState(), executorv1.Step_WAITING)
		check(t, errorOf(w.Approvals.Reject(w.ctx, &executorv1.DecideRequest{Id: second, Note: "wrong order"})))
		w.approve(about(1, `{"id":"a"}`)) // The same call in another round is asked about again.
		succeeded(t, w.ended(id), "done")
		same(t, "hits", w.server.Hits(), []string{"GET /echo/a", "GET /echo/a"})
		mentions(t, w.toolResults(1)[1], "rejected", "wrong order")
		mentions(t, w.toolResults(3)[3], "in time")
	}, calling("echo", `{"id": "a", "undeclared": 1}`, "echo", `{"id": "b"}`), echoing("a"), calling("brief", "{}"), scripted.Entry{Text: "done"})
}

func TestSkills(t *testing.T) {
	const agent = `{name: A, agent: {%s tools: [{` + echoTool + `}], ` +
		`skills: [{name: billing, description: Disputed invoices and late payments, keywords: [VAT, credit note], prompt_fragment: "Quote it.", enables_tools: [echo]}]}}`
	inBoth(t, func(t *testing.T, w *workspace) {
		succeeded(t, w.try("hello", fmt.Sprintf(agent, "")), "done")
		mentions(t, w.toolResults(1)[0], `no tool "echo"`)
		same(t, "hits", len(w.server.Hits()), 0)

		// The fake's vector is a text's length and first byte, so only a text that is like the description in both is near.
		w.provider("fake")
		const embedding = "skill_model: fake/text-embedding-3-small, skill_threshold: 0.999,"
		for _, c := range []struct {
			settings, prompt string
			on               bool
		}{
			{"", "My vat?", true}, {"", "a private matter", false}, {"", "One CREDIT  note", true}, {"", "credit", false},
			{"", "My invoice is late", true}, {"", "My train is late", false},
			{embedding, "Dxxxxxxx xxxxxxxx xxx xxxx xxxxxxxx", true}, {embedding, "late invoice", false}, {embedding, "vat", true},
		} {
			inState(t, w.try(c.prompt, fmt.Sprintf(agent, c.settings)), executorv1.Run_SUCCEEDED)
			sent := string(w.awaitModel(len(w.server.Requests()) - 1).Body)
			same(t, c.prompt, []bool{strings.Contains(sent, "Quote it."), strings.Contains(sent, "Echoes.")}, []bool{c.on, c.on})
		}
	}, append([]scripted.Entry{echoing("a")}, slices.Repeat(answers("done"), 10)...)...)
}
