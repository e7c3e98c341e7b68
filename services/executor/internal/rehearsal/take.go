package rehearsal

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// take is one run of one turn, and its engine.Stage. Steps run one at a time, so it needs no lock.
type take struct {
	*Session
	turn     *flowtest.Turn
	recorded recording
	run      *engine.Run
	outcome  flowtest.Outcome
	// steps holds the outcome's by their ids, and inner the paths that are no part of the run's path.
	steps map[string]*step
	inner map[string]bool
	// reply is what the model says in the call that is being made; nil for the real one.
	reply *flowtest.Call
}

// recording is the calls and decisions of an earlier run.
type recording interface {
	// call returns what came next under an id, or nil. s is nil for what was read, and not called.
	call(id string, s *engine.Step) *flowtest.Call
	// decision returns nil if there was none.
	decision(id string) *flowtest.Decision
}

func (s *Session) take(turn *flowtest.Turn, recorded recording) *take {
	return &take{Session: s, turn: turn, recorded: recorded, steps: map[string]*step{}, inner: map[string]bool{}}
}

// written is the recording in a test file, whose decisions stand apart from it.
type written map[string][]*flowtest.Call

func recordedIn(turn *flowtest.Turn) written {
	calls := written{}
	for _, call := range turn.Recorded {
		calls[call.Step] = append(calls[call.Step], call)
	}
	return calls
}

func (w written) call(id string, _ *engine.Step) *flowtest.Call {
	if len(w[id]) == 0 {
		return nil
	}
	next := w[id][0]
	w[id], next.Used = w[id][1:], true
	return next
}

func (written) decision(string) *flowtest.Decision { return nil }

func pathOf(s *engine.Step) string { return strings.Join(s.Path(), "/") }

func failureOf(reason, message string) *executorv1.Failure {
	return &executorv1.Failure{Reason: reason, Message: message}
}

// halt ends the run for a fault of the test's, which the flow's own error handling must not hide.
func (t *take) halt(s *engine.Step, at tree.Place, format string, args ...any) error {
	t.outcome.Problems, t.outcome.Halted = append(t.outcome.Problems, flowtest.ProblemAt(at, format, args...)), true
	t.run.Abort(executorv1.Run_CANCELLED, "HALTED", "the test cannot go on")
	<-s.Context().Done()
	return context.Cause(s.Context())
}

// Decide implements engine.Stage.
func (t *take) Decide(s *engine.Step, name string, q engine.Question) *journal.Decision {
	path := pathOf(s)
	if q.Tool != "" {
		path += "/" + q.Tool
	} else {
		t.steps[s.NodeID()].Values.Set("request", q.Message)
	}
	d, at, ok := t.turn.Decisions.Of(path).Take()
	if earlier := t.recorded.decision(s.ID() + "/" + name); earlier != nil {
		d = *earlier
	} else if !ok {
		t.outcome.Undecided = append(t.outcome.Undecided, path)
		return nil
	}
	decided := t.outcome.Decided.Of(path)
	if decided == nil {
		decided = &flowtest.Script[flowtest.Decision]{Path: path}
		t.outcome.Decided = append(t.outcome.Decided, decided)
	}
	decided.Items = append(decided.Items, d)
	if form, err := schema.Compile(q.Form); ok && q.Form != "" && err == nil && d.Word == flowtest.Approve {
		if d.Data == nil {
			d.Data = &value.Object{}
		}
		d.Data = form.Fill(d.Data)
		if err := form.Validate(d.Data); err != nil {
			_ = t.halt(s, at, "the decision's data does not fit the form of %q: %v", path, err) // The step unwinds as it waits.
			return nil
		}
	}
	decision := &journal.Decision{State: decisionStates()[d.Word], Approver: d.Approver, Note: d.Note}
	if d.Data != nil {
		decision.Data = value.JSON(d.Data)
	}
	return decision
}

func decisionStates() map[string]executorv1.Approval_State {
	return map[string]executorv1.Approval_State{
		flowtest.Approve: executorv1.Approval_APPROVED, flowtest.Reject: executorv1.Approval_REJECTED, flowtest.Expire: executorv1.Approval_EXPIRED,
	}
}

// clockStep names the reading of the clock within a node's step.
const clockStep = "/now"

// Now implements engine.Stage.
func (t *take) Now(s *engine.Step) time.Time {
	now, id := cmp.Or(t.turn.Now, time.Now()), s.ID()+clockStep
	if call := t.recorded.call(id, nil); call != nil {
		var err error
		if now, err = time.Parse(time.RFC3339, value.Text(call.Result)); err != nil {
			t.outcome.Problems = append(t.outcome.Problems, flowtest.ProblemAt(call.At, "the result must be a time such as 2030-01-31T09:00:00Z"))
		}
	}
	t.outcome.Calls = append(t.outcome.Calls, &flowtest.Call{Step: id, Result: now.Format(time.RFC3339)})
	return now
}

// Variables implements engine.Stage.
func (t *take) Variables(id string) *value.Object {
	call := t.recorded.call(id, nil)
	if call == nil {
		return nil
	}
	t.outcome.Calls = append(t.outcome.Calls, call)
	read, _ := call.Result.(*value.Object)
	return read.Clone()
}

// listOf returns a list's items, any other value as the only item, and none for null.
func listOf(v value.Value) []value.Value {
	if list, isList := v.([]value.Value); isList || v == nil {
		return slices.Clone(list)
	}
	return []value.Value{v}
}
