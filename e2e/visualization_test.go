package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// awkwardNames can all be names of nodes.
var awkwardNames = []string{
	`say "hi"] --> x["`, "end", "a|b <b>c</b> &amp; #35; #quot;", "turn direction LR now", "`code` **bold** _it_", "- item", "%% note",
	"style a fill:#f00;", "click a call b()", `a:::b @ \`, "日本語 🙂 é ﬂ°°60¶ß",
}

func TestTaskVisualizationAsMarkdown(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		const draw = `{name: Draw, task_visualization: {task_graph: input}}`
		graph := fromJSON[any](t, `{"goal": "Ship\n# it", "tasks": [
			{"id": "a", "title": "x | y\r\nz\\", "description": "<i>[l](u)", "capability": "web", "complexity": "low", "status": "succeeded", "agent": "Ann", "attempts": 1, "result": "`+"```"+`\n# out"},
			{"id": "b", "title": "B", "depends_on": ["a"], "status": "failed", "attempts": 3, "error": "no"},
			{"id": "c", "description": "C", "depends_on": ["a", "b"]}]}`)
		succeeded(t, w.try(graph, draw), strings.Join([]string{
			`## Ship \# it`, "",
			"| ID | Task | Capability | Complexity | Depends on | Status | Agent | Attempts |", "|---|---|---|---|---|---|---|---|",
			`| a | x \| y z\\: \<i\>\[l\](u) | web | low |  | succeeded | Ann | 1 |`,
			"| b | B |  |  | a | failed |  | 3 |",
			"| c | C |  |  | a, b | pending |  |  |", "",
			"1 of 3 succeeded, 1 failed, 1 pending.", "",
			`### Result of a: x \| y z\\`, "", "````text", "```", "# out", "````", "",
			"### Error of b: B", "", "```text", "no", "```",
		}, "\n"))

		tree := fromJSON[any](t, `{"id": "g", "title": "Go*al", "children": [
			{"id": "1", "title": "One", "description": "First\n- of all", "children": [{"id": "1a", "title": "Deep", "capability": "web"}]},
			{"id": "2", "title": "Two", "depends_on": ["1"]}]}`)
		succeeded(t, w.try(tree, draw), "- **Go\\*al** (g)\n  - **One** (1): First - of all\n    - **Deep** (1a; web)\n  - **Two** (2; after 1)")
		succeeded(t, w.try(tree, `{name: Draw, task_visualization: {task_graph: input, output_format: mermaid}}`),
			"flowchart TD\n  t0[\"Go#42;al\"]\n  t1[\"One\"]\n  t2[\"Deep<br/>web\"]\n  t3[\"Two\"]\n  t0 --> t1\n  t1 --> t2\n  t0 --> t3\n  t1 -.-> t3")

		const plan = `{name: Plan, task_decomposer: {}}`
		mentions(t, w.try("Make tea", plan, `{name: Between, transform: {template: other}}`, `{name: Draw, task_visualization: {}}`).GetOutputJson(), "## Make tea", "1 pending")

		failed(t, w.try("plan", draw), "INVALID_INPUT", "neither a task graph")
		failed(t, w.try(map[string]any{"tasks": []int{7}}, draw), "INVALID_INPUT", "task 1")
		expectFaults(t, w, chain("f", `{name: Draw, task_visualization: {task_graph: input, output_format: svg}}`), []string{"svg", "mermaid"})
	}, answers("no plan", "no plan")...)
}

func TestMermaidReadsATaskGraph(t *testing.T) {
	t.Parallel()
	if _, err := testenv.ParseMermaid(t, "flowchart TD\n  a[\"say \"hi\"\"] -->"); err == nil || !strings.Contains(err.Error(), "Parse error") {
		t.Fatalf("Mermaid said %v to a broken diagram", err)
	}
	var tasks []map[string]any
	want := testenv.Flowchart{Nodes: map[string]string{}, Groups: []string{}}
	titles := append(slices.Clone(awkwardNames), "%%{init: {'theme': 'dark'}}%%", "1. first")
	for i, title := range titles {
		task := map[string]any{"id": title, "title": title, "status": "succeeded", "agent": title, "result": "one\r\n" + title}
		if want.Nodes[fmt.Sprint("t", i)] = title + "\nsucceeded, " + title + "\none " + title; i > 0 {
			task["depends_on"], want.Edges = []string{titles[i-1], "unknown"}, append(want.Edges, fmt.Sprintf("t%d>t%d", i-1, i))
		}
		tasks = append(tasks, task)
	}
	flow := writeFile(t, "draw.yaml", chain("draw", `{name: Draw, task_visualization: {task_graph: input, output_format: mermaid}}`))
	chart, err := testenv.ParseMermaid(t, localShell(t).headrace("run", flow, "--input-json", toJSON(t, map[string]any{"tasks": tasks})).expect(t, 0))
	check(t, err)
	same(t, "the chart", chart, want)
}

func TestMermaidReadsAFlowsGraph(t *testing.T) {
	t.Parallel()
	const loop = "direction TB"
	type object = map[string]any
	var routes []object
	nodes := []object{{"name": "S", "start": object{}}, {"name": "O", "output": object{}}, {"name": loop, "loop": object{}}, {"name": "B", "reply": object{}}}
	edges := []object{{"from": "S", "to": "R"}, {"from": loop, "port": "item", "to": "B"}, {"from": "B", "to": loop}, {"from": loop, "port": "done", "to": "O"}}
	labels := []string{"S\nstart", "O\noutput", loop + "\nloop", "B\nreply", "R\nrouter"}
	for _, name := range awkwardNames {
		routes, nodes = append(routes, object{"name": name, "value": "x"}), append(nodes, object{"name": name, "reply": object{}})
		edges, labels = append(edges, object{"from": "R", "port": name, "to": name}, object{"from": name, "to": loop}), append(labels, name+"\nreply")
	}
	nodes = append(nodes, object{"name": "R", "router": object{"routes": routes}})
	flow := writeFile(t, "f.json", toJSON(t, object{"name": "f", "nodes": nodes, "edges": edges}))
	chart, err := testenv.ParseMermaid(t, localShell(t).headrace("flows", "graph", flow).expect(t, 0))
	check(t, err)
	same(t, "labels", slices.Sorted(maps.Values(chart.Nodes)), slices.Sorted(slices.Values(labels)))
	same(t, "groups", chart.Groups, []string{"each item of " + loop})
	same(t, "arrows", len(chart.Edges), len(edges))
	mentions(t, strings.Join(chart.Edges, "\n"), awkwardNames...)
}
