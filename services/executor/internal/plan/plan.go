// Package plan reads and repairs plans of tasks, and runs them in the order of their dependencies.
package plan

import "github.com/headrace-dev/headrace/internal/value"

// The statuses of a task.
const (
	Pending   = "pending"
	Succeeded = "succeeded"
	Failed    = "failed"
	Skipped   = "skipped"
)

const (
	// General is the capability of a task that needs no particular one.
	General = "general"
	// MostTasks is how many tasks a plan may have.
	MostTasks = 200
	// MostDepth is how many levels it may have.
	MostDepth = 4
)

// Task is a task, or with children a goal.
type Task struct {
	ID, Title, Description, Capability, Complexity string
	DependsOn                                      []string
	Children                                       []*Task
	Outcome
}

// Outcome is what became of a task.
type Outcome struct {
	Status, Agent, Result, Error string
	Attempts                     int
	// Parts holds the tasks that it was split into after it had failed.
	Parts []*Task
}

// Plan has unique ids, known capabilities and dependencies, and no cycle.
type Plan struct {
	// Root is the request. Tasks holds its leaves, each with the dependencies of the goals above it.
	Root     *Task
	Tasks    []*Task
	Fallback bool
	Repairs  []value.Value
}

// Whole is the plan of one task for the whole request.
func Whole(goal string) *Plan {
	only := &Task{ID: "t1", Title: titleOf(goal), Description: goal, Capability: General, Complexity: "medium", Outcome: Outcome{Status: Pending}}
	return &Plan{Root: rootOf(goal, only), Tasks: []*Task{only}, Fallback: true, Repairs: []value.Value{}}
}

func rootOf(goal string, children ...*Task) *Task {
	return &Task{ID: "root", Title: titleOf(goal), Description: goal, Capability: General, Complexity: "high", Children: children}
}

func (t *Task) fields() *value.Object {
	needs := make([]value.Value, len(t.DependsOn))
	for i, id := range t.DependsOn {
		needs[i] = id
	}
	return value.NewObject(11).Set("id", t.ID).Set("title", t.Title).Set("description", t.Description).
		Set("capability", t.Capability).Set("complexity", t.Complexity).Set("depends_on", needs)
}

// Tree is the value of a goal_tree.
func (t *Task) Tree() value.Value {
	children := make([]value.Value, len(t.Children))
	for i, child := range t.Children {
		children[i] = child.Tree()
	}
	return t.fields().Set("children", children)
}

// Graph is the value of a task_graph. The parts of a task that was split stand before it, as its dependencies.
func (p *Plan) Graph() value.Value {
	tasks := []value.Value{}
	for _, t := range p.Tasks {
		whole := *t
		whole.DependsOn = append([]string{}, t.DependsOn...)
		for _, part := range t.Parts {
			tasks, whole.DependsOn = append(tasks, part.Value()), append(whole.DependsOn, part.ID)
		}
		tasks = append(tasks, whole.Value())
	}
	return value.NewObject(3).Set("goal", p.Root.Description).Set("fallback", p.Fallback).Set("tasks", tasks)
}

// Value is the task as it stands in a task_graph.
func (t *Task) Value() *value.Object {
	orNull := func(text string) value.Value {
		if text == "" {
			return nil
		}
		return text
	}
	return t.fields().Set("status", t.Status).Set("agent", orNull(t.Agent)).Set("attempts", value.Int(t.Attempts)).
		Set("result", orNull(t.Result)).Set("error", orNull(t.Error))
}

// record is Value with the task's parts, and recalled undoes it.
func (t *Task) record() value.Value {
	parts := make([]value.Value, len(t.Parts))
	for i, part := range t.Parts {
		parts[i] = part.record()
	}
	return t.Value().Set("parts", parts)
}

func recalled(v value.Value) *Task {
	t := taskOf(v)
	number, _ := value.Field(v, "attempts").(value.Number)
	attempts, _ := number.Int64()
	result, _ := value.Field(v, "result").(string)
	t.Outcome = Outcome{Status: text(v, "status"), Agent: text(v, "agent"), Result: result, Error: text(v, "error"), Attempts: int(attempts)}
	for _, part := range list(v, "parts") {
		t.Parts = append(t.Parts, recalled(part))
	}
	return t
}
