package e2e

import (
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func TestAWorkerKeepsItsGuardrailsAndMemory(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("work", `{name: Work, task_orchestrator: {task_graph: input, agents: [ann]}}`) + "agents: [{name: ann, guardrails: [pii], memory: {}}]\n")
		for _, task := range []string{"Write to zoe@example.org", "Again"} {
			run, err := w.Runs.StartRun(t.Context(), &executorv1.StartRunRequest{Flow: "work", InputJson: `["` + task + `"]`, SessionId: "s", Wait: true})
			if err != nil || run.GetState() != executorv1.Run_SUCCEEDED {
				t.Fatal(run, err)
			}
		}
		second := string(w.awaitModel(1).Body)
		mentions(t, second, "EMAIL_ADDRESS", "the first answer", "Again")
		lacks(t, "what the model was sent", string(w.awaitModel(0).Body)+second, "zoe@example.org")
	}, answers("the first answer", "the second")...)
}

func TestADecomposersDepthAndTokensAreBounded(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publish(chain("tree", `{name: Plan, hierarchical_decomposer: {max_depth: 1, max_tokens: 321}}`,
			`{name: Show, transform: {template: "{{ Plan_goal_tree.children | length }} under the root, {{ Plan_goal_tree.children | map(attribute='children') | select | list | length }} deeper"}}`))
		if shown := w.run("tree", "x").GetOutputJson(); !strings.HasSuffix(shown, `, 0 deeper"`) || strings.HasPrefix(shown, `"0`) {
			t.Errorf("the tree has %s", shown)
		}
		mentions(t, string(w.awaitModel(0).Body), ":321")
	}, answers(`[{"id": "g", "description": "Goal", "children": `+twoTasks+"}]")...)
}
