package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// heldInMemory is the longest timer for which a run stays with its executor.
const heldInMemory = time.Second

// Spec is what a run was started with.
type Spec struct {
	ID, Workspace, SessionID string
	Flow                     *flow.Flow
	Input, Files             value.Value
}

// Outcome is where a run stands when nothing is left to do for now.
type Outcome struct {
	// State is RUNNING if the run was interrupted by a drain, or pauses before a retry.
	State executorv1.Run_State
	// Due is when it can go on by itself; zero for never.
	Due     time.Time
	Outputs *value.Object
	// Sources are those behind the first output.
	Sources []value.Value
	Error   *executorv1.Failure
	Usage   *modelv1.Usage
}

// Run is one run in memory.
type Run struct {
	engine *Engine
	host   Host
	spec   Spec
	// alive ends when the run is halted, after which nothing that it records may be committed. ctx also ends when it is aborted.
	alive, ctx  context.Context
	halt, abort context.CancelCauseFunc
	top         *frame

	pendingBytes atomic.Int64
	// jsonBytes counts the values that it has encoded or decoded.
	jsonBytes   atomic.Int64
	interrupted atomic.Bool
	// unpaced counts the steps since the run last asked for a turn.
	unpaced atomic.Int64

	mu        sync.Mutex
	root      record
	count     int64
	pending   []*journal.Event
	usage     *modelv1.Usage
	cutShort  bool
	takeovers int
	driving   bool
	timers    timers
	approvals map[string]*record
	streams   map[int64]*stream
	streamed  map[string]*stream
	// held is the text that waits for guardrails, and withheld says that one of them has blocked or masked an answer.
	// That stays true, since a reply that runs beside the guardrail may come after it.
	held     []*journal.TextSent
	withheld bool
	// variables holds, by flow, those of a run without a session.
	variables     map[string]*value.Object
	variableBytes map[variable]int
	// onlyAppended marks those that still follow their default.
	onlyAppended map[variable]bool
	cleanups     []func(context.Context)
}

// Load returns a run that goes on from its history, which is empty for a new one.
// The run is halted when ctx ends, and calls halt itself if its host fails.
func (e *Engine) Load(ctx context.Context, halt context.CancelCauseFunc, host Host, spec Spec, history []*journal.Event) *Run {
	r := &Run{engine: e, spec: spec}
	r.Resume(ctx, halt, host)
	for _, event := range history {
		r.apply(r.root.descend(event.GetStep()), event)
		if set := event.GetVariablesSet(); set != nil {
			r.setVariables(set.GetFlow(), r.fetchObject(set.GetValues()), set.GetAppend())
		}
	}
	return r
}

// Inherit records the events that a fork keeps. It comes before Begin.
func (r *Run) Inherit(events []*journal.Event) {
	for _, event := range events {
		if set := event.GetVariablesSet(); set != nil {
			r.setVariables(set.GetFlow(), r.fetchObject(set.GetValues()), set.GetAppend())
		}
		r.apply(r.root.descend(event.GetStep()), event)
	}
	r.pending = append(r.pending, events...)
}

// Begin records that this executor drives the run. It returns how many
// executors in a row, this one included, have found it cut short without progress.
func (r *Run) Begin() (takeovers int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.emit(&r.root, &journal.Event{Event: &journal.Event_Run{Run: &journal.RunChanged{State: executorv1.Run_RUNNING, Takeover: r.cutShort}}})
	for _, s := range r.streams {
		r.closeStream(s, false, true)
	}
	return r.takeovers
}

// Excuse keeps the end of the previous owner from counting as a takeover. Call it before Begin.
func (r *Run) Excuse() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cutShort = false
}

// Abort ends the run in a state, now or when it is next driven. The first abort stands.
func (r *Run) Abort(state executorv1.Run_State, reason, message string) {
	r.abort(&aborted{state, &executorv1.Failure{Reason: reason, Message: message}})
}

type aborted struct {
	state executorv1.Run_State
	cause *executorv1.Failure
}

func (a *aborted) Error() string { return a.cause.GetMessage() }

// Drive runs until the run ends or only waits. Its error is the cause of a halt.
// If the run has not ended, Drive may be called again.
func (r *Run) Drive() (Outcome, error) {
	if r.top == nil {
		top := &scope{flow: r.spec.Flow, input: r.spec.Input, sessionID: r.spec.SessionID, top: true}
		r.top = newFrame(r, top, r.spec.Flow.Graph, &r.root)
	}
	r.setDriving(true)
	defer r.setDriving(false)
	for {
		err := r.top.drive(r.ctx)
		if r.alive.Err() != nil {
			return Outcome{}, context.Cause(r.alive)
		}
		if !errors.Is(err, ErrSuspended) {
			return r.end(err), nil
		}
		if outcome := r.standstill(); outcome.Due.IsZero() || time.Until(outcome.Due) > heldInMemory || r.engine.draining() {
			return outcome, nil
		}
		select {
		case <-r.top.crew.signal:
		case <-r.ctx.Done():
		case <-r.engine.Draining:
		}
	}
}

// Woken reports whether Drive would get further than it last did.
func (r *Run) Woken() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.top.crew.woken) > 0 || r.ctx.Err() != nil
}

func (e *Engine) draining() bool {
	select {
	case <-e.Draining:
		return true
	default:
		return false
	}
}

func (r *Run) standstill() Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome := Outcome{State: executorv1.Run_WAITING, Outputs: r.top.outputs(), Sources: r.top.sources(), Usage: r.usage}
	r.withhold(&outcome, nil)
	if outcome.Due = r.timers.due(); r.timers.pauses > 0 {
		outcome.State = executorv1.Run_RUNNING
	}
	if r.interrupted.Load() || len(r.top.crew.woken) > 0 {
		outcome.State, outcome.Due = executorv1.Run_RUNNING, time.Now()
	}
	return outcome
}

func (r *Run) end(err error) Outcome {
	outcome := Outcome{State: executorv1.Run_SUCCEEDED, Outputs: r.top.outputs(), Sources: r.top.sources()}
	if err == nil {
		r.release()
	}
	if err == nil && outcome.Outputs.Len() == 0 {
		err = r.top.noOutput()
	}
	if a, ok := errors.AsType[*aborted](context.Cause(r.ctx)); ok && err != nil {
		outcome.State, outcome.Error = a.state, a.cause
		r.withhold(&outcome, nil)
	} else if err != nil {
		f := r.failure(r.ctx, err, "", "")
		if outcome.State, outcome.Error = executorv1.Run_FAILED, f.stored().GetError(); f.Stop {
			outcome.State = executorv1.Run_STOPPED
		}
		r.withhold(&outcome, f)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withdraw(&r.root)
	outcome.Usage = r.usage
	return outcome
}
