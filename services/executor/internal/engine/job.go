package engine

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// job is the task of running one node once, with all its attempts.
type job struct {
	frame    *frame
	node     *flow.Node
	rec      *record
	arrivals []Arrival
	// target is where its text may stream; nil if it may not.
	target *target
	// A node that runs within another's step has these.
	locals *value.Object
	// callers is the place of the node whose tool this is.
	callers    []string
	atMostOnce bool

	exposure exposure
	seen     sight
	// The kind sets these, through Withhold and OnHandled.
	withheld atomic.Bool
	amend    func(Result) (Result, *Failure)

	// resume is what Resuming has begun, while its attempt is suspended.
	resume Kind

	began   time.Time
	arrived value.Value
	input   *journal.Input
	// session holds the variables that it reads, and unsaved their payload until it is known to need recording.
	session *value.Object
	unsaved *journal.Payload
	result  Result
}

func (j *job) record() *record { return j.rec }

func (j *job) work(ctx context.Context) error {
	r := j.frame.run
	if j.callers == nil {
		r.pace(ctx)
	}
	if j.began.IsZero() {
		j.began, j.arrived = time.Now(), joined(j.arrivals)
		if from := j.arrivals[0].step; len(j.arrivals) == 1 && from != "" {
			j.input = &journal.Input{From: from}
		} else if j.node != r.spec.Flow.Graph.Start {
			j.input = &journal.Input{Value: r.keep(j.arrived)}
		}
	}
	if j.frame.graph == r.spec.Flow.Graph && j.callers == nil && !j.exposure.beforeGuard && !j.node.Guards() {
		r.release()
	}
	result, err := j.attempts(ctx)
	if unwinding(ctx, err) {
		return err
	}
	ended := &journal.NodeEnded{State: executorv1.Step_SUCCEEDED}
	var failure *Failure
	if err != nil {
		failure = err.(*Failure) //nolint:errorlint // attempts returns nothing else.
		ended.Failure, ended.State = failure.stored(), executorv1.Step_HANDLED
		if result, failure = j.recover(ctx, failure); j.node.Guards() {
			j.withheld.Store(true) // Whatever carries on, this guardrail has passed nothing.
		}
	}
	if failure != nil {
		if ended.Failure, ended.State = failure.stored(), executorv1.Step_FAILED; failure.Stop {
			ended.State = executorv1.Step_STOPPED
		}
		j.end(ended, nil)
		return failure
	}
	j.result = result
	j.result.view = j.view()
	j.result.follow(j.arrivals)
	j.end(ended, &j.result)
	if r.pendingBytes.Load() > mostPending {
		return r.Sync(ctx)
	}
	return nil
}

// joined is current_output: one arrival as it is, or several as text.
func joined(arrivals []Arrival) value.Value {
	if len(arrivals) == 1 {
		return arrivals[0].Value
	}
	texts := make([]string, len(arrivals))
	for i, arrival := range arrivals {
		texts[i] = value.Text(arrival.Value)
	}
	return strings.Join(texts, "\n\n")
}

// recover returns the result that a failure is turned into, or else the failure that stands.
func (j *job) recover(ctx context.Context, failure *Failure) (Result, *Failure) {
	result, ok := j.handle(failure)
	if failure.Stop || !ok {
		return Result{}, failure
	}
	if j.amend == nil {
		return result, nil
	}
	result, instead := j.amend(result)
	if result.handled = failure; instead != nil {
		return Result{}, j.frame.run.failure(ctx, instead, j.node.Name, j.rec.id)
	}
	return result, nil
}

// handle applies on_error.
func (j *job) handle(failure *Failure) (Result, bool) {
	n := j.node
	result := Result{Value: j.arrived, Port: n.SafePort, passed: true, handled: failure}
	switch n.Spec.GetOnError() {
	case "skip":
	case "branch":
		result.Port = flow.PortError
	case "default":
		result.Value, result.passed = n.DefaultValue, false
		result.Keys, _ = n.DefaultValue.(*value.Object)
		if _, named := result.Keys.Get("response"); !named {
			result.OutputKeys = []string{"response"}
		}
	default:
		return result, false
	}
	return result, result.Port != "" && !failure.Intended
}

// begin records that the node has started, before its first call, wait or graph. The caller holds the lock.
func (j *job) begin() {
	r := j.frame.run
	if j.rec.started == 0 {
		r.emit(j.rec, &journal.Event{Event: &journal.Event_NodeStarted{NodeStarted: &journal.NodeStarted{Kind: j.node.Kind, Input: j.input}}})
	}
	j.saveSession()
}

// saveSession records the variables that the node has read. The caller holds the lock.
func (j *job) saveSession() {
	if j.unsaved != nil {
		j.frame.run.emit(j.rec.child(sessionStep), &journal.Event{Event: &journal.Event_Ended{Ended: &journal.Ended{Value: j.unsaved}}})
		j.unsaved = nil
	}
}

func (j *job) end(ended *journal.NodeEnded, result *Result) {
	r := j.frame.run
	var answer *journal.TextSent
	if ended.Withheld = j.withheld.Load(); result != nil {
		ended.MaskedInput, ended.SourcesReplaced = r.keepView(result.view, j.seen.arrived), result.SourcesReplaced
		ended.Port, ended.OutputKeys, ended.Sources = result.Port, result.OutputKeys, r.keepSources(result.Sources)
		if !result.passed {
			ended.Output = r.keep(result.Value)
		}
		if result.Keys.Len() > 0 {
			ended.Keys = r.keep(result.Keys)
		}
		if result.Split != nil {
			ended.Split = r.keep(result.Split)
		}
		answer = j.wholeAnswer(result)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if j.rec.started == 0 {
		ended.Kind, ended.Input, ended.Elapsed = j.node.Kind, j.input, time.Since(j.began).Microseconds()
	} else {
		ended.Elapsed = time.Now().UnixMicro() - j.rec.started
	}
	if j.frame.scope.sessionID != "" {
		j.saveSession()
	}
	r.withdraw(j.rec)
	if answer != nil {
		r.sendAnswer(j.rec, answer, j.exposure.beforeGuard)
	}
	r.emit(j.rec, &journal.Event{Event: &journal.Event_NodeEnded{NodeEnded: ended}})
}

// recalled rebuilds the result of a node that has a recorded end.
func (r *Run) recalled(ended *journal.NodeEnded, arrivals []Arrival, seen *view) *Result {
	result := &Result{
		Value: r.fetch(ended.GetOutput()), Port: ended.GetPort(), Split: r.fetchObject(ended.GetSplit()),
		Keys: r.fetchObject(ended.GetKeys()), OutputKeys: ended.GetOutputKeys(), handled: storedFailure(ended.GetFailure()),
		Sources: r.fetchSources(ended.GetSources()), SourcesReplaced: ended.GetSourcesReplaced(), view: r.viewAfter(ended.GetMaskedInput(), seen),
	}
	result.follow(arrivals)
	if ended.GetOutput() == nil {
		result.Value = joined(arrivals)
	}
	return result
}
