package e2e

import (
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const (
	blockedByDefault = "This content was blocked."
	housePolicies    = `
{kind: guardrail, name: falcon, rules: [{words: {list: [falcon]}}]}
---
{kind: guardrail, name: mail, rules: [{pii: {entities: [EMAIL_ADDRESS]}, action: mask}]}
---
{kind: guardrail, name: cards, rules: [{pii: {entities: [CREDIT_CARD]}, action: mask}]}
---
{kind: guardrail, name: polite, rules: [{judge: {criteria: It is polite.}}]}
---
{kind: guardrail, name: grounded, rules: [{grounding: {threshold: 0.9}}]}
`
)

// wired is a flow between Start and Out. An edge is "From>To" or "From:port>To".
func wired(name, edges string, nodes ...string) string {
	text := chain(name, nodes...) + "edges:\n"
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		from, port, _ := strings.Cut(from, ":")
		text += "  - {from: " + from + ", port: '" + port + "', to: " + to + "}\n"
	}
	return text
}

func (w *workspace) tryWired(input any, edges string, nodes ...string) *executorv1.Run {
	w.t.Helper()
	return w.submit(&executorv1.StartRunRequest{Source: w.source(wired("t", edges, nodes...)), InputJson: toJSON(w.t, input), Wait: true})
}

func wasBlocked(t *testing.T, run *executorv1.Run, message string) {
	t.Helper()
	inState(t, run, executorv1.Run_STOPPED)
	same(t, "reason", run.GetError().GetReason(), "BLOCKED")
	sameJSON(t, "output", run.GetOutputJson(), toJSON(t, message))
}

// withPolicies is inBoth in a workspace that has housePolicies.
func withPolicies(t *testing.T, test func(*testing.T, *workspace), script ...scripted.Entry) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(housePolicies)
		test(t, w)
	}, script...)
}

func TestGuardrailBlockActions(t *testing.T) {
	withPolicies(t, func(t *testing.T, w *workspace) {
		try := func(input, settings string) *executorv1.Run {
			return w.tryWired(input, "Start>G G:pass>Show G:block>Show Show>Out", `{name: G, guardrail: {policies: [mail, falcon], save_as: seen, `+settings+`}}`,
				`{name: Show, transform: {value: ["{current_output}", "{G.guardrail_type}", "{session.seen}"]}}`)
		}
		succeeded(t, try("a@example.org", "apply_to: INPUT"), []any{"<EMAIL_ADDRESS>", nil, "<EMAIL_ADDRESS>"})
		succeeded(t, try("falcon", "apply_to: output"), []any{blockedByDefault, "words", blockedByDefault})
		succeeded(t, try("falcon", "block_action: continue"), []any{"falcon", "words", "falcon"})
		wasBlocked(t, try("falcon", "block_action: stop, blocked_message: Sorry."), "Sorry.")

		w.publish(chain("screen", `{name: G, guardrail: {policies: [mail, falcon], blocked_message: Not here.}}`))
		nested := []string{`{name: S, subflow: {flow: screen}, on_error: skip}`, `{name: T, transform: {value: "{input}"}}`}
		wasBlocked(t, w.try("falcon", nested...), "Not here.")
		succeeded(t, w.try("to a@example.org", nested...), "to <EMAIL_ADDRESS>")
	})
}

func TestGuardrailThatIsBrokenNeverPasses(t *testing.T) {
	withPolicies(t, func(t *testing.T, w *workspace) {
		const broken = `{name: G, guardrail: {policies: [polite]}, ` // The model repeats its prompt, which is no verdict.
		failed(t, w.try("x", broken+`on_error: stop}`), "NO_VERDICT")
		wasBlocked(t, w.try("x", broken+`on_error: skip}`), blockedByDefault)
		wasBlocked(t, w.try("x", broken+`on_error: default, default_value: fine}`), blockedByDefault)
		succeeded(t, w.tryWired("x", "Start>G G:block>Out", broken+`on_error: skip}`), blockedByDefault)
		succeeded(t, w.tryWired("x", "Start>G G:block>Out", broken+`on_error: default, default_value: later}`), "later")
		succeeded(t, w.tryWired("x", "Start>G G:error>Out", broken+`on_error: branch}`), "x")
	})
}

func TestGuardrailContextModelAndFiles(t *testing.T) {
	withPolicies(t, func(t *testing.T, w *workspace) {
		const node = `{name: G, guardrail: {policies: [grounded], apply_to: output, text: It is blue., context: The sky is blue., model: openai/` + scripted.Model
		succeeded(t, w.try("Which colour?", node+`}}`), "It is blue.")
		wasBlocked(t, w.try("Which colour?", node+`, query: Which size}}`), blockedByDefault)
		mentions(t, w.prompts()[0], "It is blue.", "The sky is blue.", "Which colour?")
		mentions(t, w.prompts()[1], "Which size")

		attach := func(content string, nodes ...string) *executorv1.Run {
			files := []string{w.upload("note.txt", []byte(content)).GetId()}
			return w.submit(&executorv1.StartRunRequest{Source: w.source(chain("t", nodes...)), InputJson: `"see the file"`, Files: files, Wait: true})
		}
		succeeded(t, attach("a pigeon", `{name: G, guardrail: {policies: [falcon]}}`), "see the file")
		wasBlocked(t, attach("a falcon", `{name: G, guardrail: {policies: [falcon]}}`), blockedByDefault)
		wasBlocked(t, attach("a falcon", `{name: G, guardrail: {policies: [falcon], apply_to: output, files: run.files}}`), blockedByDefault)
		wasBlocked(t, attach("a falcon", `{name: A, agent: {guardrails: [falcon], files: run.files}}`), blockedByDefault)
	}, answers(`{"grounding": 1, "relevance": 1}`, `{"grounding": 1, "relevance": 0.1}`)...)
}

func TestGuardrailMasksTheInputDownstream(t *testing.T) {
	withPolicies(t, func(t *testing.T, w *workspace) {
		const (
			raw, both   = "a@example.org pays with 4111 1111 1111 1111", "<EMAIL_ADDRESS> pays with <CREDIT_CARD>"
			mail, cards = `{name: Mail, guardrail: {policies: [mail]}}`, `{name: Cards, guardrail: {policies: [cards]}}`
		)
		succeeded(t, w.tryWired(raw, "Start>Mail Start>Cards Start>T Mail>T Cards>T T>Out", mail, cards,
			`{name: T, transform: {value: ["{input}", "{Start.output}"]}}`), []string{both, raw})
		succeeded(t, w.tryWired([]string{raw}, "Start>Mail Mail>Cards Cards>Each Each:item>T T>Each Each:done>Out", mail, cards,
			`{name: Each, loop: {}}`, `{name: T, transform: {value: "{input.0}"}}`), []string{both})
		succeeded(t, w.tryWired(raw, "Start>T T>Mail Mail>Again Again:true>T Again:false>Last Last>Out", `{name: T, transform: {value: "{input}"}}`, mail,
			`{name: Again, condition: {key: T.loop_count, operator: less_than, value: 2}}`, `{name: Last, transform: {value: "{T.output}"}}`),
			"<EMAIL_ADDRESS> pays with 4111 1111 1111 1111")
		succeeded(t, w.try(map[string]any{"text": raw, "n": 7}, `{name: G, guardrail: {policies: [mail, cards], text: "Asked: {input.text}"}}`,
			`{name: T, transform: {value: "{input}"}}`), map[string]any{"text": both, "n": 7})

		run := w.try(raw, mail, cards, `{name: Hold, approval: {}}`, `{name: A, agent: {prompt: go, tools: [{name: look, transform: {value: "{input}"}}]}}`)
		w.via(1).approve(pending(t, run, 1)[0].GetId())
		succeeded(t, w.ended(run.GetId()), "done")
		same(t, "the tool's input, after a wait", w.toolResults(1), []string{both})
	}, calling("look", "{}"), scripted.Entry{Text: "done"})
}

func TestGuardrailConfidenceScore(t *testing.T) {
	const scores = `{"grounding": 0.95, "relevance": 0.8}`
	withPolicies(t, func(t *testing.T, w *workspace) {
		try := func(settings, errors string) *executorv1.Run {
			return w.tryWired("asked", "Start>C C:above>Up C:below>Down Up>Out Down>Out",
				`{name: C, confidence_score: {context: sources, generated_output: answered, `+settings+`}, `+errors+`}`,
				`{name: Up, transform: {value: [above, "{current_output}", "{C.score}"]}}`, `{name: Down, transform: {value: [below, "{current_output}", "{C.score}"]}}`)
		}
		succeeded(t, try("strategy: contextual_grounding", ""), []any{"above", 0.8, 0.8})
		succeeded(t, try("confidence_scoring_rule: grounded, output_field: message, blocked_message: Unsure.", ""), []any{"below", "Unsure.", 0.8})
		succeeded(t, try("confidence_scoring_rule: grounded, confidence_threshold: 0.8, output_field: message, input_message: other", ""), []any{"above", "answered", 0.8})
		succeeded(t, try("confidence_threshold: 0", "on_error: skip"), []any{"below", nil, nil})
		mentions(t, w.prompts()[0], "answered", "sources", "asked")
		mentions(t, w.prompts()[2], "other")
	}, answers(scores, scores, scores, `{"relevance": 1}`)...)
}
