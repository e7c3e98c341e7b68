package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
)

const deadlineSlack = 5 * time.Millisecond

// Call is one try of an effect.
type Call struct {
	// Usage is for the effect to set. It counts even if the effect fails.
	Usage *modelv1.Usage
	// Sent is for the effect to set once its request may have left. An outage after that does not prove that nothing happened.
	Sent bool
	// Void is for the effect to set if the text that it wrote has turned out not to be the node's output.
	Void bool

	run    *Run
	step   *Step
	stream *stream
}

// Effect does something that the outside can see. A value that it returns beside an error is recorded too.
type Effect func(ctx context.Context, call *Call) (value.Value, error)

// Do runs an effect, or returns what was recorded for it under this name. All before it is committed first.
// A recorded failure is forgotten when the node is retried. If a part of the platform is down, Do waits and tries again.
func (s *Step) Do(name string, effect Effect) (value.Value, error) {
	return s.do(name, nil, effect)
}

// DoStreaming is Do for an effect whose text, written to its call, is the node's output.
// Where the flow's rules allow it, the text reaches the caller as it is written.
func (s *Step) DoStreaming(name string, effect Effect) (value.Value, error) {
	if s.job.exposure.beforeGuard {
		return s.Do(name, effect)
	}
	return s.do(name, s.job.target, effect)
}

func (s *Step) do(name string, to *target, effect Effect) (value.Value, error) {
	r, once := s.run(), s.AtMostOnce()
	r.mu.Lock()
	rec := s.rec.child(name)
	done, inFlight := rec.done, rec.calling
	r.mu.Unlock()
	switch {
	case done != nil:
		return r.outcomeOf(done)
	case inFlight && once:
		return nil, s.interruption()
	}
	if err := r.acquireWorker(s.ctx); err != nil {
		return nil, err
	}
	defer r.engine.Workers.Release(r.spec.Workspace)
	r.unpaced.Add(stepsPerTurn)

	var (
		v    value.Value
		call *Call
	)
	err := outage.Outlast(s.ctx, func() (err error) {
		// Another executor can wait for the outage to end. Under at_most_once it would take the call for made.
		if call != nil && !once && r.engine.draining() {
			r.interrupted.Store(true)
			return ErrSuspended
		}
		r.mu.Lock()
		if s.job.begin(); call != nil {
			r.closeStream(call.stream, false, false)
		}
		if once && !rec.calling {
			r.emit(rec, &journal.Event{Event: &journal.Event_CallStarted{CallStarted: &journal.CallStarted{}}})
		}
		call = &Call{run: r, step: s, stream: r.openStream(s, to)}
		r.mu.Unlock()
		if err = r.Sync(s.ctx); err == nil && r.engine.Stage != nil {
			v, err = r.engine.Stage.Call(s, name, call, effect)
		} else if err == nil {
			v, err = effect(s.ctx, call)
		}
		// A deadline travels with a call, so the other side, or the transport, may report it before the context does.
		if deadline, ok := s.ctx.Deadline(); ok && err != nil && time.Until(deadline) < deadlineSlack {
			<-s.ctx.Done()
			return context.Cause(s.ctx)
		}
		if once && call.Sent && fault.Unavailable(err) {
			return s.interruption()
		}
		return err
	})
	var ended *journal.Ended
	if !unwinding(s.ctx, err) {
		ended, err = s.ending(v, v != nil, err)
		ended.Usage = call.Usage
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeStream(call.stream, err == nil && !call.Void, false)
	if ended != nil {
		r.emit(rec, &journal.Event{Event: &journal.Event_Ended{Ended: ended}})
		r.host.Flush(promptly)
	}
	return v, err
}

// AtMostOnce reports whether the node, or a loop or subflow around it, forbids repeating a call.
func (s *Step) AtMostOnce() bool {
	return s.Node.Spec.GetAtMostOnce() || s.job.atMostOnce || s.job.frame.atMostOnce
}

func (s *Step) interruption() error {
	return &Failure{Reason: ReasonInterrupted, Message: fmt.Sprintf("%s was interrupted in a call that may have taken effect, and at_most_once forbids making it again", s.Node)}
}

func (r *Run) acquireWorker(ctx context.Context) error {
	if !r.engine.draining() {
		if err := r.engine.Workers.Acquire(ctx, r.spec.Workspace, r.engine.Draining); !errors.Is(err, fair.ErrStopped) {
			return err
		}
	}
	r.interrupted.Store(true)
	return ErrSuspended
}

// ending prepares the record of a call's or graph's end, and returns its error as a replay will.
func (s *Step) ending(v value.Value, hasValue bool, err error) (*journal.Ended, error) {
	ended := &journal.Ended{}
	if hasValue {
		ended.Value = s.run().keep(v)
	}
	if err == nil {
		return ended, nil
	}
	ended.Failure = s.run().failure(s.ctx, err, s.Node.Name, s.job.rec.id).stored()
	return ended, storedFailure(ended.GetFailure())
}

func (r *Run) outcomeOf(done *journal.Ended) (value.Value, error) {
	if failure := storedFailure(done.GetFailure()); failure != nil {
		return r.fetch(done.GetValue()), failure
	}
	return r.fetch(done.GetValue()), nil
}
