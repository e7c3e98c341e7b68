package engine

import (
	"context"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// SetUp names, for a node that works in numbered rounds, the part of its step that comes before the first.
// A fork from within a round keeps that part and the rounds before.
const SetUp = "set-up"

// Within returns a part of the step, under which names start afresh and which has an idempotency key of its own.
func (s *Step) Within(name string) *Step {
	part := *s
	part.rec = s.child(name)
	return &part
}

// WithContext returns the step with a context that derives from its own, such as one that acts as another principal.
func (s *Step) WithContext(ctx context.Context) *Step {
	changed := *s
	changed.ctx = ctx
	return &changed
}

// Once returns what work gave when it first succeeded for this part of a step.
// Nothing within it runs again after that, not even what had failed and a retry would repeat.
func (s *Step) Once(work func() (value.Value, error)) (value.Value, error) {
	r := s.run()
	r.mu.Lock()
	done := s.rec.done
	r.mu.Unlock()
	if done != nil {
		return r.outcomeOf(done)
	}
	v, err := work()
	if err != nil {
		return nil, err
	}
	ended := &journal.Ended{Value: r.keep(v)}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.job.begin()
	r.withdraw(s.rec)
	r.emit(s.rec, &journal.Event{Event: &journal.Event_Ended{Ended: ended}})
	return v, nil
}

// RunNode runs a node that is no part of the graph, such as a tool, as a step of its own with its own error settings.
// The node reads what the step's node can, and locals.
func (s *Step) RunNode(n *flow.Node, arrived value.Value, locals *value.Object) (Result, error) {
	r := s.run()
	j := &job{frame: s.job.frame, node: n, arrivals: []Arrival{{From: s.Node.Name, Value: arrived}}, locals: locals, callers: s.Place(), atMostOnce: s.AtMostOnce()}
	j.exposure, j.seen.arrived = exposure{s.job.exposure.beforeGuard || s.Node.Guards(), true}, s.job.view()
	r.mu.Lock()
	s.job.begin()
	j.rec = s.rec.child(segment(n.Name))
	ended := j.rec.ended
	r.mu.Unlock()
	switch {
	case gaveResult(ended):
		return *r.recalled(ended, j.arrivals, j.seen.arrived), nil
	case ended.GetFailure() != nil:
		return Result{}, storedFailure(ended.GetFailure())
	}
	err := j.run(s.ctx)
	return j.result, err
}
