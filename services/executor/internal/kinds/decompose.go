package kinds

import (
	"cmp"
	"fmt"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/plan"
)

const (
	planningAdvice = "Split the request into the fewest tasks that cover it. Describe each so that it can be done without seeing the others. " +
		"Let a task depend on another only if it needs that one's result. The agents are:\n"
	planFormat = `Answer with JSON alone: {"tasks": [{"id": "t1", "title": "...", "description": "...", "capability": "...", "complexity": "medium", "depends_on": []}]}. ` +
		`There are at most %d tasks. Ids are unique, and depends_on lists ids. complexity is low, medium or high. capability is one of: %s.`
	treeFormat = ` A task that is a larger goal has "children", a list of the same form. Use at most %d levels, of goals, sub-goals, tasks and actions. ` +
		`Only those without children are carried out.`
)

func (d *Deps) taskDecomposer(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetTaskDecomposer()
	p, err := d.decompose(s, &flowv1.Model{Model: spec.GetModel(), MaxTokens: spec.MaxTokens}, 1)
	if err != nil {
		return engine.Result{}, err
	}
	return engine.Result{Value: p.Graph(), OutputKeys: []string{"task_graph"}, Keys: planKeys(p)}, nil
}

func (d *Deps) hierarchicalDecomposer(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetHierarchicalDecomposer()
	p, err := d.decompose(s, &flowv1.Model{Model: spec.GetModel(), MaxTokens: spec.MaxTokens}, int(spec.GetMaxDepth()))
	if err != nil {
		return engine.Result{}, err
	}
	if spec.GetOutputAsTaskGraph() {
		return engine.Result{Value: p.Graph(), OutputKeys: []string{"task_graph"}, Keys: planKeys(p).Set("goal_tree", p.Root.Tree())}, nil
	}
	return engine.Result{Value: p.Root.Tree(), OutputKeys: []string{"goal_tree"}, Keys: planKeys(p).Set("task_graph", p.Graph())}, nil
}

func planKeys(p *plan.Plan) *value.Object {
	return value.NewObject(3).Set("fallback", p.Fallback).Set("repairs", p.Repairs)
}

func (d *Deps) decompose(s *engine.Step, model *flowv1.Model, depth int) (*plan.Plan, error) {
	agents := cmp.Or(describeWorkers(s.Node.Workers), "- general")
	s.Locals = value.NewObject(1).Set("capabilities", agents)
	advice, err := s.Text("decomposition_prompt")
	goal, failed := s.Text("prompt")
	rules := rulesFor(s, goal, depth, plan.MostTasks)
	q, invalid := modelQuestion(s, model, cmp.Or(advice, planningAdvice+agents), formatOf(rules))
	if err := cmp.Or(err, failed, invalid); err != nil {
		return nil, err
	}
	if strings.TrimSpace(goal) == "" {
		return nil, fault.Invalid("INVALID_INPUT", "prompt: the request is empty, so there is nothing to plan")
	}
	return d.askForPlan(s, q, rules)
}

func rulesFor(s *engine.Step, goal string, depth, mostTasks int) plan.Rules {
	rules := plan.Rules{Goal: goal, Depth: depth, MostTasks: mostTasks}
	for _, worker := range s.Node.Workers {
		rules.Capabilities = append(rules.Capabilities, worker.Capabilities...)
	}
	return rules
}

func formatOf(rules plan.Rules) string {
	format := fmt.Sprintf(planFormat, rules.MostTasks, strings.Join(append([]string{plan.General}, rules.Capabilities...), ", "))
	if rules.Depth > 1 {
		format += fmt.Sprintf(treeFormat, rules.Depth)
	}
	return format
}

// askForPlan has a plan that is refused fail the call, so that a retry of the node asks again.
func (d *Deps) askForPlan(s *engine.Step, q question, rules plan.Rules) (*plan.Plan, error) {
	q.read = func(said answer) (value.Value, error) {
		_, err := planIn(s, said.text, rules)
		return nil, err
	}
	said, err := d.ask(s, q)
	if err != nil {
		return nil, err
	}
	return planIn(s, said.text, rules)
}

// planIn reads the JSON that begins at an answer's first object, or at the list of which that is the first item.
// It looks no further, since what parses within a broken plan is only a piece of it.
func planIn(s *engine.Step, answer string, rules plan.Rules) (*plan.Plan, error) {
	answer = withoutThoughts(answer)
	start := max(strings.Index(answer, "{"), 0)
	if before := strings.TrimRight(answer[:start], " \t\r\n"); strings.HasSuffix(before, "[") {
		start = len(before) - 1
	}
	v, _, unreadable := s.Limits().Values().ParsePrefix([]byte(answer[start:]))
	if unreadable == nil {
		if p, err := plan.Read(v, rules); fault.Reason(err) != plan.ReasonInvalid {
			return p, err
		}
	}
	return plan.Whole(rules.Goal), nil
}
