package e2e

import (
	"net/http"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func lacks(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%s holds %q: %.2000s", what, word, text)
		}
	}
}

func TestGuardrailKeepsAnAnswerFromItsCaller(t *testing.T) {
	const model, guard = `{name: M, model: {}}`, `{name: G, guardrail: {policies: [falcon, mail], apply_to: output}}`
	flows := map[string]string{
		"after":      chain("after", model, guard),
		"agent":      chain("agent", `{name: A, agent: {guardrails: [falcon, mail]}}`),
		"in-child":   chain("in-child", `{name: S, subflow: {flow: after}}`),
		"of-child":   chain("of-child", `{name: S, subflow: {flow: bare}}`, guard),
		"by-child":   chain("by-child", model, `{name: R, reply: {text: "{M.response}"}}`, `{name: S, subflow: {flow: screen}}`),
		"reply":      wired("reply", "Start>M M>R M>G G>Out", model, `{name: R, reply: {text: "{M.response}"}}`, guard),
		"late-reply": wired("late-reply", "Start>M M>W W>R M>G G>Out", model, `{name: W, wait: {duration: 300ms}}`, `{name: R, reply: {text: "{M.response}"}}`, guard),
		"approval":   chain("approval", model, `{name: Ask, approval: {message: "Send {M.response}?"}}`, guard),
		"not-json":   chain("not-json", model, `{name: T, transform: {parse_json: true}}`, guard),
		"side-by-it": wired("side-by-it", "Start>M Start>Ask Ask>G M>Out", model, `{name: Ask, approval: {}}`, `{name: G, guardrail: {policies: [falcon], text: falcon}}`),
	}
	withPolicies(t, func(t *testing.T, w *workspace) {
		caller, pieces := w.as("caller"), w.dripModel()
		w.publish(chain("bare", model) + "---\n" + chain("screen", guard) + "---\n" + flows["after"])
		for name, flow := range flows {
			w.publish(flow)
			for _, halves := range [][2]string{{"the fal", "con flies"}, {"mail zoe@exa", "mple.org now"}} {
				id := caller.start(name, "hello")
				pieces <- halves[0]
				pieces <- halves[1]
				pieces <- ""
				var live strings.Builder
				for event := range caller.via(1).watch(id, "") {
					live.WriteString(event.String())
					if event.GetRun().GetState() == executorv1.Run_WAITING {
						waiting := caller.settled(id)
						live.WriteString(waiting.String())
						w.approve(pending(t, waiting, 1)[0].GetId())
					}
				}
				run := caller.settled(id)
				replay := caller.rest(http.MethodGet, "/v1/runs/"+id+"/events", "").expect(t, http.StatusOK)
				lacks(t, name, live.String()+replay+run.String(), "the fal", "con flies", "zoe@", "mple.org")
				switch {
				case name == "not-json":
					failed(t, run, "BAD_JSON")
					mentions(t, w.steps(id)["T"].GetError().GetMessage(), halves[0])
				case name == "side-by-it" || halves[0] == "the fal":
					wasBlocked(t, run, blockedByDefault)
				default:
					succeeded(t, run, "mail <EMAIL_ADDRESS> now")
				}
			}
		}
	})
}

func TestGuardrailLetsHeldTextGoOnceItPasses(t *testing.T) {
	withPolicies(t, func(t *testing.T, w *workspace) {
		said := func(run *executorv1.Run) (texts []string) {
			for event := range w.watch(run.GetId(), "") {
				if text := event.GetReply().GetText() + event.GetText().GetText(); text != "" {
					texts = append(texts, text)
				}
			}
			return texts
		}
		const model, guard = `{name: M, model: {}}`, `{name: G, guardrail: {policies: [falcon]}}`
		same(t, "a reply, then the answer", said(w.try("hi", model, `{name: R, reply: {text: "Draft: {M.response}"}}`, guard)), []string{"Draft: HI", "HI"})
		same(t, "a reply that quotes nothing", said(w.try("falcon", model, `{name: R, reply: {text: Checking}}`, guard)), []string{"Checking"})
		same(t, "an answer beside a guardrail", said(w.tryWired("hi there", "Start>M Start>G M>Out", model, guard)), []string{"HI THERE"})
	})
}

func TestGuardrailsOfAnAgent(t *testing.T) {
	withPolicies(t, func(t *testing.T, w *workspace) {
		w.publish(chain("talk", `{name: A, agent: {system_prompt: "We are shop@example.org. They said: {input}", guardrails: [mail, falcon], memory: {name: m}, tools: [
      {name: customer, transform: {value: "It is bo@example.org"}}, {name: plans, transform: {value: "Project falcon"}},
      {name: tell, parameters: {type: object, properties: {text: {type: string}}}, reply: {text: "{args.text}"}}]}}`,
			`{name: M, memory: {name: m}}`, `{name: Show, transform: {value: ["{A.response}", "{A.tool_calls}", "{M.messages}", "{input}"]}}`))
		run := w.ended(w.say("talk", "s", "I am ana@example.org"))
		inState(t, run, executorv1.Run_SUCCEEDED)
		same(t, "the messages", w.conversation(0), []string{"We are shop@example.org. They said: I am <EMAIL_ADDRESS>", "I am <EMAIL_ADDRESS>"})
		results := w.toolResults(1)
		same(t, "a masked result", results[0], "It is <EMAIL_ADDRESS>")
		mentions(t, results[1], "Error: BLOCKED")
		events := w.as("caller").rest(http.MethodGet, "/v1/runs/"+run.GetId()+"/events", "").expect(t, http.StatusOK, "psst")
		lacks(t, "what is kept or sent", run.GetOutputJson()+events, "@example.org", "Project falcon")
		mentions(t, run.GetOutputJson(), "Write to <EMAIL_ADDRESS>", "Asking <EMAIL_ADDRESS>", "psst <EMAIL_ADDRESS>")

		wasBlocked(t, w.ended(w.say("talk", "s", "falcon?")), blockedByDefault)
		same(t, "calls", len(w.server.Requests()), 2)
		succeeded(t, w.try("who?", `{name: A, agent: {guardrails: [mail], output_fields: [{name: to, type: string}]}}`,
			`{name: Show, transform: {value: ["{A.to}", "{A.response}"]}}`), []string{"<EMAIL_ADDRESS>", `{"to":"<EMAIL_ADDRESS>"}`})
	}, scripted.Entry{Text: "Asking cy@example.org", Tools: calling("customer", "{}", "plans", "{}", "tell", `{"text": "psst di@example.org"}`, "nothing", `{"to": "ed@example.org"}`).Tools},
		scripted.Entry{Text: "Write to flo@example.org"}, scripted.Entry{Text: `Not gus@example.org but {"to": "hal@example.org"}`})
}

func TestGuardrailsMaskPassages(t *testing.T) {
	withPolicies(t, func(t *testing.T, w *workspace) {
		inState(t, w.try("For refunds ask bo@example.org", `{name: In, ingest: {knowledge_base: kb}}`), executorv1.Run_SUCCEEDED)
		for i, nodes := range [][]string{
			{`{name: A, agent: {guardrails: [mail], retrievers: [{knowledge_base: kb}]}}`},
			{`{name: R, retrieve: {knowledge_base: kb}}`, `{name: G, guardrail: {policies: [mail]}}`, `{name: M, model: {}}`},
		} {
			run := w.try("refunds", nodes...)
			mentions(t, w.prompts()[i], "ask <EMAIL_ADDRESS>")
			mentions(t, run.GetSourcesJson(), "ask <EMAIL_ADDRESS>")
			lacks(t, "the run", run.String(), "bo@example.org")
		}
	})
}
