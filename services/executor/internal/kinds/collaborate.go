package kinds

import (
	"strconv"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/plan"
)

const (
	reviewInstructions = `You supervise agents that work through a plan. Review the results of the latest batch of tasks. Answer with JSON alone: ` +
		`{"guidance": "what the agents of the next tasks should know", "redo": [{"id": "a task whose result will not do", "feedback": "what to change"}]}. ` +
		`Leave redo empty if the results will do.`
	// messageBytes is the longest message on the bus.
	messageBytes = 2000
)

func (d *Deps) collaborationOrchestrator(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetCollaborationOrchestrator()
	tm, err := d.teamOf(s, spec)
	if err != nil {
		return engine.Result{}, err
	}
	messages := []value.Value{}
	if spec.GetMode() == "peer_to_peer" {
		messages, err = tm.asPeers(s, int(spec.GetMaxPeerMessages()))
	} else {
		err = tm.supervised(s)
	}
	if err != nil {
		return engine.Result{}, err
	}
	result, err := tm.report()
	if err == nil {
		result.Keys.Set("messages", messages)
	}
	return result, err
}

// asPeers posts each result to a bus, which a task reads as it starts. What it read depends on timing, and so is recorded.
func (tm *team) asPeers(s *engine.Step, most int) ([]value.Value, error) {
	bus, schedule := []value.Value{}, tm.schedule(tm.plan.Tasks)
	schedule.Ended = func(t *plan.Task) {
		if t.Status == plan.Succeeded {
			bus = append(bus, value.NewObject(3).Set("agent", t.Agent).Set("task", t.ID).Set("text", fault.Clip(t.Result, messageBytes)))
			bus = bus[max(len(bus)-most, 0):]
		}
	}
	schedule.Begin = func(t *plan.Task, needs []*plan.Task) func(*engine.Step) (plan.Outcome, error) {
		notes := ""
		if len(bus) > 0 {
			notes = "Messages from your peers: " + string(value.JSON(bus))
		}
		return func(s *engine.Step) (plan.Outcome, error) {
			read, err := s.Within("bus").Once(func() (value.Value, error) { return notes, nil })
			if err != nil {
				return plan.Outcome{}, err
			}
			return tm.perform(s, t, tm.brief(t, needs, value.Text(read)))
		}
	}
	err := schedule.Run(s.Within(tasksStep))
	return bus, err
}

// supervised runs the tasks that are ready as a batch. Before the next, a model gives guidance and may have each done once more.
func (tm *team) supervised(s *engine.Step) error {
	guidance, feedback, schedule := "", map[string]string{}, tm.schedule(tm.plan.Tasks)
	schedule.Begin = func(t *plan.Task, needs []*plan.Task) func(*engine.Step) (plan.Outcome, error) {
		brief := tm.brief(t, needs, guidance+feedback[t.ID])
		return func(s *engine.Step) (plan.Outcome, error) { return tm.perform(s, t, brief) }
	}
	for n, batch := 1, schedule.Ready(); len(batch) > 0; n, batch = n+1, schedule.Ready() {
		if err := schedule.Run(s.Within(tasksStep), batch...); err != nil || len(schedule.Ready()) == 0 {
			return err
		}
		review, err := tm.review(s, n, batch)
		if err != nil {
			return err
		}
		if guidance = ""; value.Field(review, "guidance") != nil && value.Field(review, "guidance") != "" {
			guidance = "Guidance from your supervisor: " + value.Text(value.Field(review, "guidance"))
		}
		var again []*plan.Task
		for _, redo := range listOf(value.Field(review, "redo")) {
			for _, t := range withStatus(batch, plan.Succeeded) {
				if t.ID == value.Text(value.Field(redo, "id")) {
					feedback[t.ID] = "\n\nYour earlier result:\n" + t.Result + "\n\nYour supervisor sent it back: " + value.Text(value.Field(redo, "feedback"))
					t.Status, again = plan.Pending, append(again, t)
				}
			}
		}
		if len(again) > 0 {
			if err := schedule.Run(s.Within("redo"), again...); err != nil {
				return err
			}
		}
	}
	return nil
}

// review returns {guidance, redo}. An answer in prose is all guidance.
func (tm *team) review(s *engine.Step, n int, batch []*plan.Task) (value.Value, error) {
	prompt := "The request: " + tm.plan.Root.Description + "\n\nThe latest batch:\n\n" + describeTasks(batch) + "\n\nStill to do:"
	for _, t := range withStatus(tm.plan.Tasks, plan.Pending) {
		prompt += "\n- " + t.ID + ": " + t.Title
	}
	request := chatRequest(s, tm.settings.GetModel(), agent.Text("system", reviewInstructions), agent.Text("user", prompt))
	said, err := tm.deps.ask(s, question{name: "review-" + strconv.Itoa(n), request: request})
	text := withoutThoughts(said.text)
	for v := range jsonIn(s, text) {
		if value.Field(v, "guidance") != nil || value.Field(v, "redo") != nil {
			return v, err
		}
	}
	return value.NewObject(1).Set("guidance", text), err
}
