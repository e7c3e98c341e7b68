package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const (
	// fixtureTimer ends after the kill, and so before any later test. A century outlasts them all.
	fixtureTimer = 40 * time.Second
	century      = "36500d"

	// beforeNode is an effect that a journal holds. Its answer differs from what a repeat would get, which is the prompt in capitals.
	beforeNode = `{name: Before, model: {prompt: "before {input}"}}`
	gateNode   = `{name: Gate, approval: {message: "Go on?"}}`
	afterNode  = `{name: After, model: {prompt: "after {input} {Before.response}"}}`
)

// fixtureScript is the model's answers while a fixture is made, in the order of the maker's steps.
func fixtureScript() []scripted.Entry {
	kept := func(n int) []scripted.Entry { return slices.Repeat(answers("kept"), n) }
	return slices.Concat(
		answers("noted", "first", "second"),
		kept(1+3), answers("draft one", "draft two"), kept(1),
		[]scripted.Entry{calling("look", `{"prompt": "look it up"}`), {Text: "looked"}, calling("pay", `{"prompt": "pay it"}`)},
		[]scripted.Entry{delegating("bob", "write it"), {Text: "written"}, delegating("ann", "add it"), calling("calculator", `{"expression": "6*7"}`)},
		[]scripted.Entry{{Text: "task a done"}, calling("calculator", `{"expression": "9*9"}`)},
		kept(4), []scripted.Entry{badRequest}, kept(4),
	)
}

// begin publishes a flow that is named after its input, and runs it until it waits.
func (m *fixtureMaker) begin(name string, nodes ...string) *executorv1.Run {
	m.publish(chain(name, nodes...))
	return m.run(name, name)
}

// ends notes how a run must end.
func (m *fixtureMaker) ends(name, id, ending string) *unfinished {
	m.Runs = append(m.Runs, unfinished{Name: name, Key: keeper, ID: id, Ends: abridged(fromJSON[any](m.t, ending))})
	return &m.Runs[len(m.Runs)-1]
}

func giving(output string) string { return `{"state": "SUCCEEDED", "output": ` + output + `}` }

// approved notes a run that waits for n approvals, and its output once each has been given with this body.
func (m *fixtureMaker) approved(key, name string, run *executorv1.Run, n int, body, output string) {
	m.t.Helper()
	m.keep(key, "/v1/runs/"+run.GetId(), "/v1/runs/"+run.GetId()+"/steps")
	noted := m.ends(name, run.GetId(), giving(output))
	noted.Key = key
	for _, approval := range pending(m.t, run, n) {
		noted.Decisions = append(noted.Decisions, exchange{Key: key, Call: "POST /v1/approvals/" + approval.GetId() + ":approve", Body: body, Answer: map[string]any{"state": "APPROVED"}})
	}
}

// decide approves or rejects a run's first approval now, and returns the run when it has come to rest again.
func (m *fixtureMaker) decide(run *executorv1.Run, verb string) *executorv1.Run {
	id := run.GetApprovals()[0].GetId()
	m.post("/v1/approvals/"+id+":"+verb, `{"note": "again"}`)
	eventually(m.ctx, m.t, "the run has taken the decision", func() bool {
		step := m.steps(run.GetId())[run.GetApprovals()[0].GetStep()]
		return step.GetState() == executorv1.Step_SUCCEEDED
	})
	return m.settled(run.GetId())
}

func (m *fixtureMaker) addApprovals() {
	form := m.begin("form", beforeNode, `{name: Call, http: {url: "BASE/echo/once"}}`, `{name: Keep, set: {values: {n: 9007199254740993}}}`,
		`{name: Gate, timeout: `+century+`, approval: {expires_after: `+century+`, form: {type: object, required: [amount], properties: {amount: {type: number}}}}}`,
		afterNode, `{name: Show, transform: {value: ["{After.response}", "{Call.output.path}", "{session.n}", "{Gate.data.amount}", "{Gate.note}"]}}`)
	m.publish(chain("form", `{name: Changed, transform: {value: "a later revision"}}`))
	m.approved(keeper, "an approval with a form", form, 1, `{"note": "Fine.", "data": {"amount": 3.0}}`, `["AFTER FORM KEPT", "/echo/once", 9007199254740993, 3.0, "Fine."]`)
	m.calls("after form kept")

	m.publish(`{name: loop, nodes: [{name: Start, start: {}}, {name: Each, loop: {}}, ` + beforeNode + `, ` + gateNode + `,
  {name: Join, transform: {value: "{Each.item} {Before.response}"}}, {name: Out, output: {}}],
  edges: [{from: Start, to: Each}, {from: Each, port: item, to: Before}, {from: Before, to: Gate}, {from: Gate, to: Join}, {from: Join, to: Each}, {from: Each, port: done, to: Out}]}`)
	m.approved(keeper, "approvals in loop items", m.decide(m.run("loop", []string{"a", "b", "c"}), "approve"), 2, "", `["a kept", "b kept", "c kept"]`)

	m.publish(`{name: cycle, nodes: [{name: Start, start: {}}, {name: Draft, model: {}}, ` + gateNode + `,
  {name: Show, transform: {value: ["{Draft.response}", "{Draft.loop_count}"]}}, {name: Out, output: {}}],
  edges: [{from: Start, to: Draft}, {from: Draft, to: Gate}, {from: Gate, port: reject, to: Draft}, {from: Gate, port: approve, to: Show}, {from: Show, to: Out}]}`)
	m.approved(keeper, "an approval in a cycle's second pass", m.decide(m.run("cycle", "x"), "reject"), 1, "", `["draft two", 2]`)

	m.publish(chain("child", beforeNode, gateNode, afterNode))
	m.approved(keeper, "an approval in a subflow", m.begin("parent", `{name: Sub, subflow: {flow: child}}`), 1, "", `"AFTER PARENT KEPT"`)
	m.calls("after parent kept")

	agent := m.begin("agent", `{name: A, agent: {tools: [{name: look, description: Looks., model: {}}, {name: pay, description: Pays., model: {}, requires_approval: true}]}}`)
	m.approved(keeper, "a gated tool call after a finished round", agent, 1, "", `"AGENT"`)
	m.calls("looked|PAY IT", "pay it")

	m.publish(chain("lead", `{name: Lead, supervisor: {workers: [{agent: ann}, {agent: bob}]}}`) + staff + "---\n" + orchestrating("task", "task_retries: 0", statuses))
	m.approved(keeper, "a supervisor's second worker", m.run("lead", "lead"), 1, "", `"LEAD"`)
	m.calls("written|ADD IT", `add it|"42"`)
	plan := `[{"id": "a", "description": "First"}, {"id": "b", "description": "Multiply", "capability": "research", "depends_on": ["a"]}]`
	m.approved(keeper, "an orchestrator's second task", m.run("work", plan), 1, "", `"a:succeeded:1 b:succeeded:1 ."`)
	m.calls(`task a done|"81"`)

	m.publish(chain("large", `{name: Grow, transform: {template: "{{ input }}!"}}`, gateNode))
	m.approved(keeper, "values in the blob store", m.run("large", largeText), 1, "", toJSON(m.t, largeText+"!"))

	file := m.upload("notes.txt", []byte("Tea is at four.")).GetId()
	m.keep(keeper, "/v1/files/"+file)
	m.publish(chain("attached", gateNode, `{name: Read, load_document: {file: run.files.0}}`))
	m.approved(keeper, "an attached file", m.submit(&executorv1.StartRunRequest{Flow: "attached", Files: []string{file}, Wait: true}), 1, "", `"Tea is at four."`)

	masking := m.source(chain("unpublished", `{name: G, guardrail: {policies: [pii]}}`, gateNode, `{name: Show, transform: {value: "{input}"}}`))
	m.approved(keeper, "a masked input, in an unpublished file", m.submit(&executorv1.StartRunRequest{Source: masking, InputJson: `"To zoe@example.org"`, Wait: true}), 1, "", `"To <EMAIL_ADDRESS>"`)

	acme := m.withKey(m.Keys[acmeKey])
	acme.publish(chain("form", gateNode))
	m.approved(acmeKey, "another workspace's run", acme.run("form", "theirs"), 1, "", `"theirs"`)
}

func (m *fixtureMaker) addTimers() {
	long := m.begin("long", beforeNode, `{name: Pause, wait: {duration: `+century+`}}`)
	inState(m.t, long, executorv1.Run_WAITING)
	m.keep(keeper, "/v1/runs/"+long.GetId())
	m.later("GET /v1/runs/"+long.GetId(), "", `{"state": "WAITING"}`)
	m.later("POST /v1/runs/"+long.GetId()+":cancel", "", `{}`)

	soon := fixtureTimer.String()
	m.ends("a timer", m.begin("timer", beforeNode, `{name: Pause, wait: {duration: `+soon+`}}`, afterNode).GetId(), giving(`"AFTER TIMER KEPT"`))
	expiring := m.begin("expiry", beforeNode, `{name: Gate, approval: {expires_after: `+soon+`}}`, afterNode)
	m.ends("an approval that expires", expiring.GetId(), `{"state": "STOPPED", "error": {"reason": "REJECTED", "node": "Gate"}}`)

	m.publish(chain("retry", beforeNode, strings.Replace(afterNode, "model:", "max_retries: 1, retry_interval: "+soon+", model:", 1)))
	retried := m.start("retry", "retry")
	eventually(m.ctx, m.t, "the first attempt has failed", func() bool { return m.steps(retried)["After"].GetError() != nil })
	m.ends("a pause before a retry", retried, giving(`"AFTER RETRY KEPT"`))
	m.calls("after timer kept", "after retry kept")
}

// addRunsUnderWay fills the workspace's two places with calls that are never answered, so that other runs must queue.
func (m *fixtureMaker) addRunsUnderWay() {
	decided := m.begin("decided", beforeNode, gateNode, afterNode)
	m.publish(chain("flight", beforeNode, `{name: Keyed, model: {prompt: "key {run.step_key}"}}`, afterNode) + "---\n" + chain("once", `{name: Pay, model: {}, at_most_once: true}`))
	next := len(m.server.Requests())
	m.server.Hold(next + 1)
	m.server.Hold(next + 2)
	m.ends("a step in flight", m.start("flight", "flight"), giving(`"AFTER FLIGHT KEPT"`))
	m.awaitModel(next + 1)
	m.calls(m.prompts()[next+1], "after flight kept")
	m.ends("a step in flight, at most once", m.start("once", "pay"), `{"state": "FAILED", "error": {"reason": "INTERRUPTED"}}`)
	m.awaitModel(next + 2)

	m.publish(chain("queued", `{name: Ask, model: {prompt: "was {input}"}}`))
	queued := m.submit(&executorv1.StartRunRequest{Flow: "queued", InputJson: `"queued"`})
	inState(m.t, queued, executorv1.Run_QUEUED)
	m.ends("a queued run", queued.GetId(), giving(`"WAS QUEUED"`))
	m.approve(pending(m.t, decided, 1)[0].GetId())
	m.ends("a decision that its run has yet to take", decided.GetId(), giving(`"AFTER DECIDED KEPT"`))
	m.calls("was queued", "after decided kept")
	same(m.t, fmt.Sprint("calls to the model, of ", m.prompts()), len(m.prompts()), next+3)
}
