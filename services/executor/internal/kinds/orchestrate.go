package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/plan"
)

const (
	tasksAtOnce = 16
	// mostParts is how many tasks a failed one may be split into.
	mostParts = 8
	// tasksStep holds the steps of a plan's tasks.
	tasksStep = "tasks"
)

// taskSettings is what both orchestrators have.
type taskSettings interface {
	GetModel() string
	GetTaskRetries() int32
	GetTaskTimeout() *durationpb.Duration
	GetEnableParallelExecution() bool
	GetAllowPartial() bool
}

// team carries out one plan.
type team struct {
	deps     *Deps
	settings taskSettings
	plan     *plan.Plan
}

func (d *Deps) taskOrchestrator(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetTaskOrchestrator()
	tm, err := d.teamOf(s, spec)
	if err != nil {
		return engine.Result{}, err
	}
	schedule := tm.schedule(tm.plan.Tasks)
	schedule.Begin = func(t *plan.Task, needs []*plan.Task) func(*engine.Step) (plan.Outcome, error) {
		return func(s *engine.Step) (plan.Outcome, error) {
			outcome, err := tm.perform(s, t, tm.brief(t, needs, ""))
			if err != nil || outcome.Status == plan.Succeeded || !spec.GetEnableRedecomposition() || s.AtMostOnce() {
				return outcome, err
			}
			return tm.split(s, t, needs, outcome)
		}
	}
	if err := schedule.Run(s.Within(tasksStep)); err != nil {
		return engine.Result{}, err
	}
	return tm.report()
}

func (d *Deps) teamOf(s *engine.Step, settings taskSettings) (*team, error) {
	written, err := required(s, "task_graph")
	if err != nil {
		return nil, err
	}
	if text, isText := written.(string); isText {
		if written, err = s.Limits().Values().Parse([]byte(text)); err != nil {
			return nil, fault.Invalid(plan.ReasonInvalid, "task_graph: the text is not JSON: %v", err)
		}
	}
	p, err := plan.Read(written, rulesFor(s, "", plan.MostDepth, plan.MostTasks))
	return &team{d, settings, p}, err
}

func (tm *team) schedule(tasks []*plan.Task) *plan.Schedule {
	if tm.settings.GetEnableParallelExecution() {
		return &plan.Schedule{Tasks: tasks, AtOnce: tasksAtOnce}
	}
	return &plan.Schedule{Tasks: tasks, AtOnce: 1}
}

// brief is what a task's agent is asked.
func (tm *team) brief(t *plan.Task, needs []*plan.Task, notes string) string {
	text := "Your task: " + t.Description
	if goal := tm.plan.Root.Description; goal != "" && goal != t.Description {
		text += "\n\nIt is one part of this request, whose other parts are not yours: " + goal
	}
	if len(needs) > 0 {
		text += "\n\nThe results that it builds on:\n\n" + describeTasks(needs)
	}
	return strings.TrimSpace(text + "\n\n" + notes)
}

// capable lists the workers with a capability, or else those that are general, or else all.
func capable(workers []*flow.Worker, capability string) []*flow.Worker {
	for _, wanted := range []string{capability, plan.General} {
		if found := slices.DeleteFunc(slices.Clone(workers), func(w *flow.Worker) bool {
			tagged := slices.ContainsFunc(w.Capabilities, func(tag string) bool { return strings.EqualFold(tag, wanted) })
			return !tagged && (wanted != plan.General || len(w.Capabilities) > 0)
		}); len(found) > 0 {
			return found
		}
	}
	return workers
}

// perform tries the first capable agent with its retries, and then each other one. A stop is not retried, and ends the node.
func (tm *team) perform(s *engine.Step, t *plan.Task, brief string) (outcome plan.Outcome, _ error) {
	workers := capable(s.Node.Workers, t.Capability)
	for i, worker := range append(slices.Repeat(workers[:1], int(tm.settings.GetTaskRetries())), workers...) {
		result, err := tm.attempt(s.Within(strconv.Itoa(i+1)), worker, brief)
		outcome = plan.Outcome{Status: plan.Succeeded, Agent: worker.Node.Name, Attempts: t.Attempts + i + 1, Result: value.Text(result)}
		failure := s.FailureOf(err)
		if failure == nil || failure.Stop {
			return outcome, err
		}
		if outcome.Status, outcome.Result, outcome.Error = plan.Failed, "", failure.Reason+": "+failure.Message; s.AtMostOnce() {
			break
		}
	}
	return outcome, nil
}

func (tm *team) attempt(s *engine.Step, worker *flow.Worker, brief string) (value.Value, error) {
	return s.Settle(func() (value.Value, error) {
		ctx, timeout := s.Context(), tm.settings.GetTaskTimeout().AsDuration()
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		result, err := s.WithContext(ctx).RunNode(worker.Node, brief, nil)
		if err != nil && ctx.Err() != nil && s.Context().Err() == nil {
			err = &engine.Failure{Reason: "TIMEOUT", Message: fmt.Sprintf("%s took longer than the task_timeout of %s", worker.Node, timeout)}
		}
		return result.Value, err
	})
}

// split plans a failed task anew and runs its parts, which are not split again.
func (tm *team) split(s *engine.Step, t *plan.Task, needs []*plan.Task, outcome plan.Outcome) (plan.Outcome, error) {
	rules := rulesFor(s, t.Description, 1, mostParts)
	request := chatRequest(s, tm.settings.GetModel(), agent.Text("system", planningAdvice+describeWorkers(s.Node.Workers)+"\n\n"+formatOf(rules)),
		agent.Text("user", "This task failed. Split it into smaller ones.\n\nTask: "+t.Description+"\n\nFailure: "+outcome.Error))
	if worker := capable(s.Node.Workers, t.Capability)[0].Node; request.GetModel() == "" {
		request.Model, request.Origin = worker.Spec.GetAgent().GetChat().GetModel(), originTo(s, worker.Links["model"])
	}
	parts, err := tm.deps.askForPlan(s, question{name: "split", request: request}, rules)
	if failure := s.FailureOf(err); failure != nil {
		outcome.Error += "; splitting it failed too: " + failure.Message
		return outcome, nil
	} else if err != nil || parts.Fallback {
		return outcome, err
	}
	for _, part := range parts.Tasks {
		part.ID = t.ID + "." + part.ID // No id in a plan has a dot.
		for i, id := range part.DependsOn {
			part.DependsOn[i] = t.ID + "." + id
		}
	}
	schedule := tm.schedule(parts.Tasks)
	schedule.Begin = func(part *plan.Task, earlier []*plan.Task) func(*engine.Step) (plan.Outcome, error) {
		return func(s *engine.Step) (plan.Outcome, error) {
			return tm.perform(s, part, tm.brief(part, slices.Concat(needs, earlier), ""))
		}
	}
	if err := schedule.Run(s.Within("parts")); err != nil {
		return outcome, err
	}
	if outcome.Parts = parts.Tasks; len(withStatus(parts.Tasks, plan.Failed)) == 0 {
		outcome.Status, outcome.Error, outcome.Result = plan.Succeeded, "", describeTasks(parts.Tasks)
	}
	return outcome, nil
}

func (tm *team) report() (engine.Result, error) {
	tasks, ids := tm.plan.Tasks, []value.Value{}
	failed := withStatus(tasks, plan.Failed)
	summary := fmt.Sprintf("%d of %d tasks succeeded", len(withStatus(tasks, plan.Succeeded)), len(tasks))
	if len(failed) > 0 {
		summary += fmt.Sprintf(", %d failed and %d skipped", len(failed), len(withStatus(tasks, plan.Skipped)))
	}
	for _, t := range failed {
		ids = append(ids, t.ID)
	}
	if len(failed) > 0 && !tm.settings.GetAllowPartial() {
		return engine.Result{}, fault.Refused("TASKS_FAILED", "%s; of the failed %s, the first ended with %s", summary, value.JSON(ids), failed[0].Error)
	}
	keys := value.NewObject(4).Set("task_graph", tm.plan.Graph()).Set("failed_tasks", ids).Set("repairs", tm.plan.Repairs)
	return engine.Result{Value: summary + ".\n\n" + describeTasks(tasks), OutputKeys: []string{"response"}, Keys: keys}, nil
}

func withStatus(tasks []*plan.Task, status string) []*plan.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t *plan.Task) bool { return t.Status != status })
}

func describeTasks(tasks []*plan.Task) string {
	blocks := make([]string, len(tasks))
	for i, t := range tasks {
		blocks[i] = fmt.Sprintf("## %s: %s (%s)\n%s", t.ID, t.Title, strings.TrimPrefix(t.Agent+", "+t.Status, ", "), cmp.Or(t.Result, t.Error))
	}
	return strings.Join(blocks, "\n\n")
}
