package engine

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

const (
	// ReasonBlocked is that of a guardrail's stop.
	ReasonBlocked = "BLOCKED"
	// ReasonBadOutput is that of an answer which misses its schema. Its message may quote the answer.
	ReasonBadOutput = "BAD_OUTPUT"
	releaseStep     = "~release"
)

// exposure is where a step stands among the nodes that write text and the guardrails that judge it.
type exposure struct {
	// beforeGuard says that a guardrail may yet refuse what it handles, and afterWriter that this may be an answer.
	beforeGuard, afterWriter bool
}

// unchecked reports whether the step may handle an answer that a guardrail has yet to see.
func (e exposure) unchecked() bool { return e.beforeGuard && e.afterWriter }

// exposureOf is for a node that is about to run.
func (f *frame) exposureOf(n *flow.Node) exposure {
	e := f.exposure
	if e.afterWriter = e.afterWriter || n.AfterWriter; !e.beforeGuard && len(n.OpenGuards) > 0 {
		ahead := forecast{frame: f, running: n}
		e.beforeGuard = slices.ContainsFunc(n.OpenGuards, func(guard *flow.Node) bool { return !ahead.skipsNode(guard) })
	}
	return e
}

// BeforeGuard reports whether another node's guardrail has yet to run, after this one or beside it.
func (s *Step) BeforeGuard() bool { return s.job.exposure.beforeGuard }

// AfterWriter reports whether a model, a service or the like has run on the way to the node.
func (s *Step) AfterWriter() bool { return s.job.exposure.afterWriter }

// Withhold says that a guardrail has blocked or masked an answer, so the replies that wait for it are never sent.
func (s *Step) Withhold() { s.job.withheld.Store(true) }

// OnHandled lets the node amend what on_error makes of its failure. A failure that amend returns stands instead.
func (s *Step) OnHandled(amend func(Result) (Result, *Failure)) { s.job.amend = amend }

// mayQuoteAnswer reports whether a failure's message may hold a part of an answer that no guardrail has passed.
func (j *job) mayQuoteAnswer(f *Failure) bool {
	switch {
	case f.Stop || f.Step != j.rec.id || j.node.Kind == "guardrail":
		return false
	case f.Reason == ReasonBadOutput:
		return j.exposure.beforeGuard || j.node.Guards()
	default:
		return j.exposure.unchecked()
	}
}

// release sends the text that waited for guardrails, once all of them have run.
func (r *Run) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.held) == 0 {
		return
	}
	rec := r.root.child(releaseStep)
	for _, held := range r.held {
		if !held.GetReply() || !r.withheld {
			r.emit(rec, &journal.Event{Event: &journal.Event_TextSent{TextSent: proto.CloneOf(held)}})
		}
	}
	r.emit(rec, &journal.Event{Event: &journal.Event_TextReleased{TextReleased: &journal.TextReleased{}}})
	r.host.Flush(promptly)
}

// send records text for the caller, which is held back if a guardrail has yet to run. The caller holds the lock.
func (r *Run) send(rec *record, text *journal.TextSent, hold bool) {
	if hold {
		r.emit(rec, &journal.Event{Event: &journal.Event_TextHeld{TextHeld: text}})
	} else {
		r.emit(rec, &journal.Event{Event: &journal.Event_TextSent{TextSent: text}})
	}
}

// withhold takes from the outcome of a run that has not succeeded what a guardrail has not passed. cause may be nil.
func (r *Run) withhold(outcome *Outcome, cause *Failure) {
	checked := value.NewObject(1)
	for _, n := range r.top.graph.Outputs {
		if result := r.top.reached(n); result != nil && r.top.slots[n.Slot].beforeGuard {
			outcome.Sources = nil
		} else if result != nil {
			checked.Set(n.Name, result.Value)
		}
	}
	switch outcome.Outputs = checked; {
	case cause == nil:
	case cause.Stop && cause.Reason == ReasonBlocked:
		outcome.Outputs, outcome.Sources = value.NewObject(1).Set(cause.Node, cause.Output), nil
	case cause.unchecked:
		outcome.Error.Message = fault.Quote(cause.Node) + " failed on text that no guardrail had passed yet; the run's steps have the message"
	}
}
