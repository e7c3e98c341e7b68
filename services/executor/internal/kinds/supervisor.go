package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const (
	supervisorInstructions = `You lead a team. Call delegate to give a worker a task, and several times in one turn for tasks that can run side by side. ` +
		`A worker sees only the task that you write. Review each result, and delegate again if something is wrong or missing. ` +
		`You have %d rounds. When you have what you need, write the final answer yourself.

Workers:
%s`
	delegateParameters = `{"type":"object","properties":{"worker":{"type":"string","enum":%s},` +
		`"task":{"type":"string","minLength":1,"description":"The task, with all that is needed to do it."}},"required":["worker","task"]}`
	// workerResult is the most characters of a worker's result that a supervisor is shown.
	workerResult = 30_000
)

func (d *Deps) supervisor(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetSupervisor()
	instructions, err := s.Text("instructions")
	q, failed := modelQuestion(s, &flowv1.Model{Model: spec.GetModel(), MaxTokens: spec.MaxTokens},
		fmt.Sprintf(supervisorInstructions, spec.GetMaxRounds(), describeWorkers(s.Node.Workers)), instructions)
	delegate, invalid := delegateTool(s.Node.Workers)
	if err := cmp.Or(err, failed, invalid); err != nil {
		return engine.Result{}, err
	}
	messages := q.request.GetMessages()
	q.request.Messages = messages[:q.filesAt]
	loop := &agent.Loop{
		Ask: d.asker(q), Request: q.request, Prompt: messages[q.filesAt], Tools: []agent.Tool{delegate}, MaxRounds: int(spec.GetMaxRounds()),
		MaxResult: workerResult, LastCall: "No rounds are left. Write the final answer from what you have, and say what is missing.",
	}
	text, err := loop.Run(s)
	if err != nil {
		return engine.Result{}, err
	}
	delegations, results := []value.Value{}, []string{}
	for _, call := range loop.Calls {
		delegations = append(delegations, value.NewObject(4).Set("worker", value.Field(call.Arguments, "worker")).
			Set("task", value.Field(call.Arguments, "task")).Set("result", call.Text).Set("failed", call.Failed))
		if !call.Failed {
			results = append(results, call.Text)
		}
	}
	// A model may call tools though it was told not to. Its workers' results are then the best answer there is.
	if text = cmp.Or(strings.TrimSpace(text), strings.Join(results, "\n\n")); text == "" {
		return engine.Result{}, &engine.Failure{Reason: reasonBadOutput, Message: "the supervisor gave no answer, and no worker gave a result"}
	}
	keys := value.NewObject(3).Set("rounds", value.Int(loop.Rounds)).Set("delegations", delegations).Set("usage", usageValue(loop.Usage))
	return engine.Result{Value: text, OutputKeys: []string{"response"}, Keys: keys, Sources: cite.Sources(text, loop.Cited.List)}, nil
}

func delegateTool(workers []*flow.Worker) (agent.Tool, error) {
	var names []value.Value
	for _, worker := range workers {
		names = append(names, worker.Node.Name)
	}
	parameters, err := schema.Compile(fmt.Sprintf(delegateParameters, value.JSON(names)))
	run := func(s *engine.Step, arguments *value.Object) (agent.Result, error) {
		result, err := s.RunNode(workers[slices.Index(names, value.Field(arguments, "worker"))].Node, value.Field(arguments, "task"), nil)
		return agent.Result{Text: value.Text(result.Value), Sources: result.Sources}, err
	}
	return agent.Tool{Name: "delegate", Description: "Gives a task to a worker, and returns its result.", Parameters: parameters, Run: run}, err
}

func describeWorkers(workers []*flow.Worker) string {
	lines := make([]string, len(workers))
	for i, worker := range workers {
		if lines[i] = "- " + worker.Node.Name; len(worker.Capabilities) > 0 {
			lines[i] += " (capabilities: " + strings.Join(worker.Capabilities, ", ") + ")"
		}
		if worker.Description != "" {
			lines[i] += ": " + worker.Description
		}
	}
	return strings.Join(lines, "\n")
}
