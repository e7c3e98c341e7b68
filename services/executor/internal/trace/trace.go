// Package trace reads a journal as the steps that users see.
package trace

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Step is one step, without its values.
type Step struct {
	*executorv1.Step
	// Arrived and Passed are as the journal has them. Passed is nil if it passed on what arrived.
	Arrived *journal.Input
	Passed  *journal.Payload
	Split   *journal.Payload

	// retrying says that an attempt has failed and no sign of the next has come.
	retrying bool
	// waits holds the ids of its open waits, of which an agent may have several.
	waits []string
	// input is what Input has found, so that a row of steps that pass a value on is walked once.
	input *journal.Payload
}

// Trace follows one journal from its first event.
type Trace struct {
	// Forget drops each step that ends well, for a reader that needs only the changes.
	Forget bool
	// Steps holds the steps in the order in which they began, unless Forget is set.
	Steps []*Step
	byID  map[string]*Step

	events    int64
	jsonBytes int
}

// Events is how many have been applied.
func (t *Trace) Events() int64 { return t.events }

// Weight estimates the bytes that the trace holds.
func (t *Trace) Weight() int {
	const bytesPerStep = 700
	return len(t.byID)*bytesPerStep + t.jsonBytes
}

// Step returns the step with an id, or nil.
func (t *Trace) Step(id string) *Step { return t.byID[id] }

// Apply takes the next event, and returns the step whose state it changed, or nil.
func (t *Trace) Apply(e *journal.Event) *Step {
	t.events++
	switch event := e.GetEvent().(type) {
	case *journal.Event_NodeStarted:
		return t.begin(e, e.GetTime(), event.NodeStarted.GetKind(), event.NodeStarted.GetInput())
	case *journal.Event_NodeEnded:
		return t.end(e, event.NodeEnded)
	case *journal.Event_AttemptFailed:
		s := t.byID[e.GetStep()]
		s.resume()
		s.State, s.Error, s.retrying = executorv1.Step_RETRYING, event.AttemptFailed.GetFailure().GetError(), true
		return s
	case *journal.Event_WaitStarted:
		if s := t.holder(e.GetStep()); s != nil && !event.WaitStarted.GetPause() && !strings.Contains(e.GetStep()[len(s.GetId()):], "~") {
			s.resume()
			s.State, s.waits = executorv1.Step_WAITING, append(s.waits, e.GetStep())
			return s
		}
	case *journal.Event_WaitEnded:
		s := t.holder(e.GetStep())
		if s == nil {
			return nil
		}
		s.waits = slices.DeleteFunc(s.waits, func(id string) bool { return id == e.GetStep() })
		if len(s.waits) == 0 && !event.WaitEnded.GetWithdrawn() && s.GetState() != executorv1.Step_RUNNING {
			s.resume()
			s.State = executorv1.Step_RUNNING
			return s
		}
	case *journal.Event_Ended:
		if s := t.holder(e.GetStep()); s != nil {
			s.Usage = engine.AddUsage(s.GetUsage(), event.Ended.GetUsage())
		}
	}
	return nil
}

func (s *Step) resume() {
	if s.retrying {
		s.Attempts, s.retrying = s.GetAttempts()+1, false
	}
}

// holder returns the step that a call or wait belongs to.
func (t *Trace) holder(id string) *Step {
	for i := strings.LastIndexByte(id, '/'); i > 0; i = strings.LastIndexByte(id, '/') {
		if id = id[:i]; t.byID[id] != nil {
			return t.byID[id]
		}
	}
	return nil
}

// begin starts a step, or starts it again because something around it is being retried.
func (t *Trace) begin(e *journal.Event, at int64, kind string, input *journal.Input) *Step {
	s := t.byID[e.GetStep()]
	if s == nil {
		s = &Step{Step: &executorv1.Step{Id: e.GetStep(), Node: engine.NodeOf(e.GetStep()), Kind: kind, Inherited: e.GetInherited()}}
		if t.byID == nil {
			t.byID = map[string]*Step{}
		}
		if t.byID[e.GetStep()] = s; !t.Forget {
			t.Steps = append(t.Steps, s)
		}
	}
	s.State, s.Attempts, s.StartTime, s.Duration, s.Error = executorv1.Step_RUNNING, s.GetAttempts()+1, timestamppb.New(time.UnixMicro(at)), nil, nil
	s.Arrived, s.retrying, s.input = input, false, nil
	t.jsonBytes += len(input.GetValue().GetJson())
	return s
}

func (t *Trace) end(e *journal.Event, ended *journal.NodeEnded) *Step {
	s := t.byID[e.GetStep()]
	if ended.GetKind() != "" || s == nil {
		s = t.begin(e, e.GetTime()-ended.GetElapsed(), ended.GetKind(), ended.GetInput())
	}
	if ended.GetState() != executorv1.Step_CANCELLED {
		s.resume()
	}
	s.State, s.Duration, s.Error = ended.GetState(), durationpb.New(time.Duration(ended.GetElapsed())*time.Microsecond), ended.GetFailure().GetError()
	s.Passed, s.Split = ended.GetOutput(), ended.GetSplit()
	t.jsonBytes += len(s.Passed.GetJson()) + len(s.Split.GetJson()) + len(s.GetError().GetMessage())
	if ended.GetPort() != "" {
		s.Ports = []string{ended.GetPort()}
	}
	if s.GetState() == executorv1.Step_SKIPPED {
		s.Attempts, s.Duration = 0, nil
	}
	if t.Forget && (s.GaveResult() || s.GetState() == executorv1.Step_SKIPPED) {
		delete(t.byID, s.GetId())
	}
	return s
}

// GaveResult reports whether the step has passed something on.
func (s *Step) GaveResult() bool {
	return s.GetState() == executorv1.Step_SUCCEEDED || s.GetState() == executorv1.Step_HANDLED
}

// Input returns what arrived at a step, given the run's input. It is nil if that is not on record.
func (t *Trace) Input(s *Step, runInput *journal.Payload) *journal.Payload {
	s.input = t.findInput(s, runInput)
	return s.input
}

func (t *Trace) findInput(s *Step, runInput *journal.Payload) *journal.Payload {
	for s != nil && s.GetState() != executorv1.Step_SKIPPED {
		switch {
		case s.input != nil:
			return s.input
		case s.Arrived.GetValue() != nil:
			return s.Arrived.GetValue()
		case s.Arrived.GetFrom() == "":
			return runInput
		}
		if s = t.byID[s.Arrived.GetFrom()]; s != nil && s.Passed != nil {
			return s.Passed
		}
	}
	return nil
}
