// Package taskview draws a task graph or a goal tree as Markdown or Mermaid. A task's text is never taken for syntax.
package taskview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// Plan is a graph's tasks in their order, or a tree's from the root, each before its children.
type Plan struct {
	goal  string
	tree  bool
	tasks []task
}

type task struct {
	id, title, description, capability, complexity, status, agent, attempts, result, failure string

	dependsOn []string
	// parent is a place in the plan, or -1.
	parent, depth int
}

// Read takes a task graph or a goal tree. It draws what it is given, so a cycle or an unknown dependency is no error.
func Read(v value.Value) (*Plan, error) {
	plan := &Plan{goal: value.Text(value.Field(v, "goal"))}
	if tasks, isGraph := value.Field(v, "tasks").([]value.Value); isGraph {
		return plan, plan.add(tasks, -1, 0)
	}
	if _, hasChildren := value.Field(v, "children").([]value.Value); !hasChildren && value.Field(v, "title") == nil {
		return nil, fmt.Errorf("%s is neither a task graph, which has tasks, nor a goal tree, which has a title and children", fault.Quote(value.Text(v)))
	}
	plan.tree = true
	return plan, plan.add([]value.Value{v}, -1, 0)
}

func (p *Plan) add(tasks []value.Value, parent, depth int) error {
	for _, v := range tasks {
		if _, isObject := v.(*value.Object); !isObject {
			return fmt.Errorf("task %d is %s, and not an object", len(p.tasks)+1, fault.Quote(value.Text(v)))
		}
		line := func(name string) string { return oneLine(value.Text(value.Field(v, name))) }
		t := task{
			id: line("id"), title: cmp.Or(line("title"), line("description"), line("id"), "Untitled"), description: line("description"),
			capability: line("capability"), complexity: line("complexity"), status: line("status"), agent: line("agent"), attempts: line("attempts"),
			result: value.Text(value.Field(v, "result")), failure: value.Text(value.Field(v, "error")), parent: parent, depth: depth,
		}
		if !p.tree {
			t.status = cmp.Or(t.status, "pending")
		}
		needs, _ := value.Field(v, "depends_on").([]value.Value)
		for _, id := range needs {
			t.dependsOn = append(t.dependsOn, oneLine(value.Text(id)))
		}
		p.tasks = append(p.tasks, t)
		if children, _ := value.Field(v, "children").([]value.Value); p.tree {
			if err := p.add(children, len(p.tasks)-1, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// joinSet joins the texts that are not empty.
func joinSet(separator string, texts ...string) string {
	var set []string
	for _, text := range texts {
		if text != "" {
			set = append(set, text)
		}
	}
	return strings.Join(set, separator)
}
