package e2e

import (
	"fmt"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const (
	twoTasks = `[{"id": "a", "description": "Find prices", "capability": "research"}, {"id": "b", "description": "Advise", "depends_on": ["a"]}]`
	twoApart = `[{"id": "a", "description": "A", "capability": "research"}, {"id": "b", "description": "B"}, {"id": "c", "description": "C", "depends_on": ["a"]}]`
	staff    = `agents:
  - {name: ann, description: Digs., capabilities: [research], tools: [{calculator: {}, requires_approval: true}]}
  - {name: bob, capabilities: ["Research, general"]}
`
)

var badRequest = scripted.Entry{Status: 400}

func delegating(pairs ...string) scripted.Entry {
	var calls []string
	for i := 0; i < len(pairs); i += 2 {
		calls = append(calls, "delegate", fmt.Sprintf(`{"worker": %q, "task": %q}`, pairs[i], pairs[i+1]))
	}
	return calling(calls...)
}

// orchestrating is a flow that runs the plan in its input, and gives a template's text.
func orchestrating(kind, settings, template string) string {
	return chain("work", `{name: Work, `+kind+`_orchestrator: {task_graph: input, agents: [ann, bob], `+settings+`}}`, `{name: Show, transform: {template: "`+template+`"}}`) + staff
}

const statuses = "{% for t in Work_task_graph.tasks %}{{ t.id }}:{{ t.status }}:{{ t.attempts }} {% endfor %}."

func TestASupervisorAnswersWhenItsRoundsRunOut(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("lead", `{name: Lead, supervisor: {workers: [{agent: ann}, {agent: bob, description: Writes.}], max_rounds: 1, instructions: Be kind., max_tokens: 77}}`) + staff)
		release := w.server.Hold(1)
		id := w.start("lead", "x")
		w.awaitModel(2) // The second worker does not wait for the first.
		release()
		succeeded(t, w.ended(id), "final")
		mentions(t, string(w.awaitModel(0).Body), "Digs.", "Writes.", "Be kind.", "77")
		mentions(t, string(w.awaitModel(1).Body), "You are a helpful assistant.")
		same(t, "tool choice", w.awaitModel(3).JSON["tool_choice"], any("none"))
		same(t, "results", w.toolResults(3)[:2], []string{"done", "done"})
	}, append([]scripted.Entry{delegating("ann", "one", "bob", "two", "nobody", "three")}, answers("done", "done", "final")...)...)
}

func TestDecomposersFallBackAndFlatten(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		show := `{name: Show, transform: {template: "{{ Plan_fallback }}{% for t in current_output.tasks %} {{ t.id }}:{{ t.capability }}{% endfor %}"}}`
		w.publish(chain("flat", `{name: Plan, task_decomposer: {agents: [ann], decomposition_prompt: "Use {capabilities}"}}`, show) + staff + "---\n" +
			chain("tree", `{name: Plan, hierarchical_decomposer: {output_as_task_graph: true}}`, show))
		same(t, "a broken plan", strings.ToLower(w.run("flat", "x").GetOutputJson()), `"true t1:general"`)
		mentions(t, string(w.awaitModel(0).Body), "Use - ann (capabilities: research): Digs.")
		same(t, "a tree", strings.ToLower(w.run("tree", "x").GetOutputJson()), `"false a:general b:general"`)
		failed(t, w.run("flat", "x"), "PLAN_TOO_LARGE", "200")
	}, answers(`{"tasks": [{"id": "a", "description": "A"}, {"id`, "```json\n"+`[{"id": "g", "children": `+twoTasks+"}]\n```", `{"tasks": [`+strings.Repeat(`"x",`, 3000)+`"x"]}`)...)
}

func TestAFailingTaskIsRetriedHandedOnAndSplit(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(orchestrating("task", "task_retries: 1", statuses))
		run := w.run("work", twoTasks)
		succeeded(t, run, "a.t1:succeeded:1 a:succeeded:3 b:succeeded:1 .")
		same(t, "the fallback's step", w.steps(run.GetId())["Work/tasks/a/3/bob"].GetState(), executorv1.Step_FAILED)
		mentions(t, w.prompts()[5], "a part's result")
	}, append([]scripted.Entry{badRequest, badRequest, badRequest}, answers(`{"tasks": ["Smaller"]}`, "a part's result", "done")...)...)
}

func TestAFailedTaskSkipsItsDependants(t *testing.T) {
	const once = "task_retries: 0, enable_redecomposition: false, enable_parallel_execution: false"
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(orchestrating("task", once, statuses))
		failed(t, w.run("work", twoApart), "TASKS_FAILED", "1 of 3 tasks succeeded, 1 failed and 1 skipped")
		w.publish(orchestrating("task", once+", allow_partial: true", statuses+"{{ Work_failed_tasks[0] }}"))
		succeeded(t, w.run("work", twoApart), "a:failed:2 b:succeeded:1 c:skipped:0 .a")
		failed(t, w.run("work", "{}"), "INVALID_PLAN")
	}, badRequest, badRequest, scripted.Entry{Text: "b"}, badRequest, badRequest, scripted.Entry{Text: "b"})
}

func TestATaskTimesOut(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("work", `{name: Work, task_orchestrator: {task_graph: input, task_timeout: 200ms, task_retries: 0, enable_redecomposition: false}}`))
		w.server.Hold(0)
		failed(t, w.run("work", []string{"A"}), "TASKS_FAILED", "assistant", "task_timeout of 200ms")
	})
}

func TestAWorkersApprovalPausesOnlyItsDependants(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(orchestrating("task", "enable_parallel_execution: false", statuses))
		run := w.run("work", twoApart)
		asked := pending(t, run, 1)[0]
		same(t, "the other task", w.steps(run.GetId())["Work/tasks/b/1/bob"].GetState(), executorv1.Step_SUCCEEDED)
		same(t, "calls so far", len(w.prompts()), 2)
		w.approve(asked.GetId())
		succeeded(t, w.ended(run.GetId()), "a:succeeded:1 b:succeeded:1 c:succeeded:1 .")
		same(t, "calls", len(w.prompts()), 4)
	}, append([]scripted.Entry{calling("calculator", `{"expression": "1+1"}`)}, answers("b", "a", "c")...)...)
}

func TestAKilledPlanRepeatsNoFinishedTask(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, withShortLease)
		var tasks []map[string]any
		var script, want []string
		for i := range 20 {
			tasks = append(tasks, map[string]any{"id": i, "description": fmt.Sprint("job ", i), "depends_on": []int{i - 1}})
			if want = append(want, fmt.Sprint("Your task: job ", i)); i == 10 {
				want = append(want, want[i])
			}
		}
		for range want {
			script = append(script, "done")
		}
		w := p.workspace(t, answers(script...)...)
		w.publish(orchestrating("task", "", "{{ Work_response[:24] }}"))
		w.server.Hold(10)
		id := w.start("work", tasks)
		w.awaitModel(10)
		p.crash(t)
		succeeded(t, w.ended(id), "20 of 20 tasks succeeded")
		asked := w.prompts()
		for i := range asked {
			asked[i], _, _ = strings.Cut(asked[i], "\n")
		}
		same(t, "prompts", asked, want)
	})
}

func TestAReviewSendsATaskBack(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(orchestrating("collaboration", "", statuses))
		succeeded(t, w.run("work", twoTasks), "a:succeeded:2 b:succeeded:1 .")
		mentions(t, w.prompts()[2], "vague", "Give figures")
		mentions(t, w.prompts()[3], "exact")
	}, answers("vague", `{"redo": [{"id": "a", "feedback": "Give figures"}]}`, "exact", "done")...)
}

func TestThePeersBusIsCapped(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(orchestrating("collaboration", "mode: peer_to_peer, max_peer_messages: 1, enable_parallel_execution: false", "{{ Work_messages | length }}."))
		succeeded(t, w.run("work", []string{"A", "B", "C"}), "1.")
		same(t, "the last prompt", w.prompts()[2], "Your task: C\n\n"+`Messages from your peers: [{"agent":"bob","task":"t2","text":"two"}]`)
	}, answers("one", "two", "three")...)
}
