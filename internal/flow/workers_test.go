package flow_test

import "testing"

func TestOrchestrationFaults(t *testing.T) {
	const agents = "agents: [{name: ann}]\n"
	for fields, want := range map[string]string{
		"task_decomposer: {agents: [ann, ann]}":                                  `the agent "ann" is listed twice`,
		"task_decomposer: {agents: [anne]}":                                      `no agent "anne"`,
		"task_orchestrator: {}":                                                  "no node before it has a task_graph or goal_tree",
		"hierarchical_decomposer: {max_depth: 5}":                                `max_depth is "5"`,
		"hierarchical_decomposer: {max_depth: 0}":                                `max_depth is "0"`,
		"supervisor: {}":                                                         "workers has 0 entries, but must contain at least 1",
		"supervisor: {workers: [{agent: ann}], max_rounds: 0}":                   `max_rounds is "0"`,
		"task_orchestrator: {task_graph: input, task_retries: -1}":               `task_retries is "-1"`,
		"collaboration_orchestrator: {task_graph: input, max_peer_messages: -1}": `max_peer_messages is "-1"`,
	} {
		t.Run(fields, func(t *testing.T) { wantFaults(t, one(fields)+agents, want) })
	}
}
