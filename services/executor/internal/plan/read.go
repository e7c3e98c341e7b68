package plan

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// ReasonInvalid is that of a value which holds no plan.
const ReasonInvalid = "INVALID_PLAN"

const mostRepairs = 50

// Rules is what a plan must keep to.
type Rules struct {
	// Goal is the request; the plan's own if empty.
	Goal         string
	Capabilities []string
	// Levels below Depth become part of the description of the task above them.
	Depth, MostTasks int
}

type reader struct {
	Rules
	plan *Plan
	all  []*Task
	// named finds a task by its id as it was written, and taken holds the ids that have been given out.
	named map[string]*Task
	taken map[string]bool
	// leaves holds the positions in plan.Tasks of the leaves at or under a task.
	leaves map[*Task][]int
}

// Read makes a plan of a task graph, a goal tree or a list of tasks. What it cannot repair, it refuses.
func Read(v value.Value, rules Rules) (*Plan, error) {
	items, isList := v.([]value.Value)
	if !isList {
		items = childrenOf(v)
	}
	if len(items) == 0 && value.Field(v, "children") != nil {
		items = []value.Value{v}
	}
	root := rootOf(cmp.Or(rules.Goal, text(v, "goal", "description", "title")))
	r := &reader{Rules: rules, named: map[string]*Task{}, taken: map[string]bool{root.ID: true}, leaves: map[*Task][]int{}}
	r.plan = &Plan{Root: root, Fallback: value.Field(v, "fallback") == true, Repairs: []value.Value{}}
	if err := r.read(root, items, 1); err != nil {
		return nil, err
	}
	if len(r.plan.Tasks) == 0 {
		return nil, fault.Invalid(ReasonInvalid, "the plan has no task; it must be {tasks: [{id, description, depends_on}]} or a goal tree")
	}
	r.link()
	return r.plan, nil
}

func (r *reader) repaired(format string, args ...any) {
	if len(r.plan.Repairs) < mostRepairs {
		r.plan.Repairs = append(r.plan.Repairs, fmt.Sprintf(format, args...))
	}
}

func (r *reader) read(parent *Task, items []value.Value, depth int) error {
	for _, item := range items {
		t, below := taskOf(item), childrenOf(item)
		if !describes(item) {
			r.repaired("dropped %s, which describes no task", fault.Quote(value.Text(item)))
			continue
		}
		r.identify(t)
		r.all, parent.Children = append(r.all, t), append(parent.Children, t)
		if depth < r.Depth {
			if err := r.read(t, below, depth+1); err != nil {
				return err
			}
		} else if len(below) > 0 {
			r.repaired("what lay below %s, deeper than %d levels, is now part of it", t.ID, r.Depth)
			var steps strings.Builder
			r.fold(t, below, &steps)
			t.Description += steps.String()
		}
		if len(t.Children) == 0 {
			if len(r.plan.Tasks) == r.MostTasks {
				return fault.Refused("PLAN_TOO_LARGE", "the plan has more than %d tasks; split the request, or ask for larger tasks", r.MostTasks)
			}
			leaf := *t
			leaf.DependsOn, leaf.Status = nil, Pending
			r.leaves[t], r.plan.Tasks = []int{len(r.plan.Tasks)}, append(r.plan.Tasks, &leaf)
		}
		r.leaves[parent] = append(r.leaves[parent], r.leaves[t]...)
	}
	return nil
}

// identify gives a task an id of its own that can be part of a step's, and a capability that some agent has.
func (r *reader) identify(t *Task) {
	written := t.ID
	safe := strings.Map(func(c rune) rune {
		if unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) || c == '-' {
			return c
		}
		return '_'
	}, first(written, 64))
	safe = cmp.Or(safe, fmt.Sprint("t", len(r.all)+1))
	t.ID = safe
	for n := 2; r.taken[t.ID]; n++ {
		t.ID = fmt.Sprint(safe, "-", n)
	}
	if r.taken[t.ID] = true; r.named[written] != nil {
		r.repaired("a second task had the id %s, and is now %s", fault.Quote(written), t.ID)
	} else if written != "" {
		r.named[written] = t
	}
	if i := slices.IndexFunc(r.Capabilities, func(tag string) bool { return strings.EqualFold(tag, t.Capability) }); i >= 0 {
		t.Capability = r.Capabilities[i]
		return
	}
	if t.Capability != "" && !strings.EqualFold(t.Capability, General) {
		r.repaired("no agent has the capability %s, so %s is general", fault.Quote(t.Capability), t.ID)
	}
	t.Capability = General
}

func (r *reader) fold(into *Task, items []value.Value, steps *strings.Builder) {
	for _, item := range items {
		t := taskOf(item)
		if t.Description != "" {
			steps.WriteString("\n- " + t.Description)
		}
		if into.DependsOn = append(into.DependsOn, t.DependsOn...); t.ID != "" && r.named[t.ID] == nil {
			r.named[t.ID] = into
		}
		r.fold(into, childrenOf(item), steps)
	}
}

// link keeps each dependency that is known and closes no cycle, in the order in which they are written.
func (r *reader) link() {
	tasks := r.plan.Tasks
	// waits has a bit for each leaf that a leaf waits for, directly or not, and for itself. direct has those that it names.
	waits, direct := make([]big.Int, len(tasks)), make([]big.Int, len(tasks))
	for i := range waits {
		waits[i].SetBit(&waits[i], i, 1)
	}
	for _, t := range r.all {
		written, seen := t.DependsOn, map[*Task]bool{}
		t.DependsOn = nil
		for _, id := range written {
			other := r.named[id]
			if other == nil {
				r.repaired("%s depended on %s, which is no task", t.ID, fault.Quote(id))
			}
			if other == nil || seen[other] {
				continue
			}
			seen[other] = true
			var added, named big.Int
			for _, i := range r.leaves[other] {
				added.Or(&added, &waits[i])
				named.SetBit(&named, i, 1)
			}
			if anyBit(&added, r.leaves[t]) {
				r.repaired("%s no longer depends on %s, which closed a cycle", t.ID, other.ID)
				continue
			}
			t.DependsOn = append(t.DependsOn, other.ID)
			for _, i := range r.leaves[t] {
				direct[i].Or(&direct[i], &named)
			}
			for i := range waits {
				if anyBit(&waits[i], r.leaves[t]) {
					waits[i].Or(&waits[i], &added)
				}
			}
		}
	}
	for i, t := range tasks {
		for j, other := range tasks {
			if direct[i].Bit(j) == 1 {
				t.DependsOn = append(t.DependsOn, other.ID)
			}
		}
	}
}

func anyBit(set *big.Int, positions []int) bool {
	return slices.ContainsFunc(positions, func(i int) bool { return set.Bit(i) == 1 })
}

// taskOf reads a task's own fields, under the names that models give them.
func taskOf(v value.Value) *Task {
	bare, _ := v.(string)
	t := &Task{
		ID: text(v, "id", "task_id"), Description: cmp.Or(text(v, "description", "title", "name"), strings.TrimSpace(bare)),
		Capability: norm.NFC.String(text(v, "capability", "required_capability")), Complexity: strings.ToLower(text(v, "complexity", "estimated_complexity")),
	}
	if t.Title = titleOf(cmp.Or(text(v, "title", "name"), t.Description)); t.Complexity != "low" && t.Complexity != "high" {
		t.Complexity = "medium"
	}
	for _, id := range list(v, "depends_on", "dependencies") {
		t.DependsOn = append(t.DependsOn, strings.TrimSpace(value.Text(id)))
	}
	return t
}

// describes reports whether there is anything to do in a task, or below it.
func describes(v value.Value) bool {
	return taskOf(v).Description != "" || slices.ContainsFunc(childrenOf(v), describes)
}

func childrenOf(v value.Value) []value.Value {
	return list(v, "tasks", "children", "subtasks", "goals")
}

// list returns the first of the fields that holds something. A single value is a list of one.
func list(v value.Value, names ...string) []value.Value {
	for _, name := range names {
		field := value.Field(v, name)
		if items, isList := field.([]value.Value); len(items) > 0 {
			return items
		} else if !isList && field != nil && field != "" {
			return []value.Value{field}
		}
	}
	return nil
}

func text(v value.Value, names ...string) string {
	if found := list(v, names...); len(found) > 0 {
		return strings.TrimSpace(value.Text(found[0]))
	}
	return ""
}

func titleOf(description string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	return strings.TrimSpace(first(line, 120))
}

func first(text string, characters int) string {
	for at := range text {
		if characters--; characters < 0 {
			return text[:at]
		}
	}
	return text
}
