package engine

import (
	"context"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

const (
	// promptly is for what the outside waits for. It is just long enough for the pure steps that follow to ride along.
	promptly = time.Millisecond
	// eventually is for pure steps, if no other commit comes.
	eventually = 100 * time.Millisecond
	// mostPending is how many bytes a run may record ahead of its commits.
	mostPending = 4 << 20
	eventBytes  = 64
)

// emit records an event. The caller holds the lock, and what it emits under one hold is committed together.
func (r *Run) emit(rec *record, e *journal.Event) {
	e.Time, e.Step = time.Now().UnixMicro(), rec.id
	r.apply(rec, e)
	if r.pending = append(r.pending, e); len(r.pending) == 1 {
		r.host.Flush(eventually)
	}
	r.pendingBytes.Add(eventBytes)
}

// apply is the only way in which an event, new or read from the journal, changes what the run knows.
func (r *Run) apply(rec *record, e *journal.Event) {
	r.count++
	switch event := e.GetEvent().(type) {
	case *journal.Event_Run:
		r.cutShort = event.Run.GetState() == executorv1.Run_RUNNING && !event.Run.GetReleased()
		if event.Run.GetTakeover() {
			r.takeovers++
		}
	case *journal.Event_NodeStarted:
		rec.isNode, rec.started = true, e.GetTime()
		rec.addOpen(1)
	case *journal.Event_NodeEnded:
		if rec.started != 0 && rec.ended == nil {
			rec.addOpen(-1)
		}
		r.withheld = r.withheld || event.NodeEnded.GetWithheld()
		if rec.ended, r.takeovers = event.NodeEnded, 0; gaveResult(rec.ended) {
			rec.children = nil
		}
	case *journal.Event_AttemptFailed:
		rec.failures, r.takeovers = rec.failures+1, 0
		rec.forgetFailures(true)
	case *journal.Event_CallStarted:
		rec.calling = true
	case *journal.Event_Ended:
		if rec.done, rec.calling, rec.frame, r.takeovers = event.Ended, false, nil, 0; rec.done.GetFailure() == nil {
			rec.children = nil
		}
		if !e.GetInherited() {
			r.usage = AddUsage(r.usage, rec.done.GetUsage())
		}
	case *journal.Event_WaitStarted:
		r.beginWait(rec, event.WaitStarted)
	case *journal.Event_WaitEnded:
		r.endWait(rec, event.WaitEnded)
	case *journal.Event_VariablesSet:
		rec.done = &journal.Ended{}
	default:
		r.applyText(rec, e)
	}
}

// AddUsage returns the sum of two usages, either of which may be nil.
func AddUsage(a, b *modelv1.Usage) *modelv1.Usage {
	if b == nil {
		return a
	}
	return &modelv1.Usage{
		InputTokens:      a.GetInputTokens() + b.GetInputTokens(),
		OutputTokens:     a.GetOutputTokens() + b.GetOutputTokens(),
		TotalTokens:      a.GetTotalTokens() + b.GetTotalTokens(),
		CacheReadTokens:  a.GetCacheReadTokens() + b.GetCacheReadTokens(),
		CacheWriteTokens: a.GetCacheWriteTokens() + b.GetCacheWriteTokens(),
		ReasoningTokens:  a.GetReasoningTokens() + b.GetReasoningTokens(),
		Cost:             a.GetCost() + b.GetCost(),
	}
}

// withdraw ends whatever is still open below rec, whose own work is over. The caller holds the lock.
func (r *Run) withdraw(rec *record) {
	for _, c := range rec.children {
		if c.open == 0 {
			continue
		}
		r.withdraw(c)
		if c.wait != nil && c.wait.ended == nil {
			ended := &journal.WaitEnded{Withdrawn: true}
			if approval := c.wait.started.GetApproval(); approval != nil {
				ended.Decision = &journal.Decision{ApprovalId: approval.GetId(), State: executorv1.Approval_WITHDRAWN}
			}
			r.emit(c, &journal.Event{Event: &journal.Event_WaitEnded{WaitEnded: ended}})
		} else if c.started != 0 && c.ended == nil {
			ended := &journal.NodeEnded{State: executorv1.Step_CANCELLED, Elapsed: time.Now().UnixMicro() - c.started}
			r.emit(c, &journal.Event{Event: &journal.Event_NodeEnded{NodeEnded: ended}})
		}
	}
}

// Take hands over the events that are not committed yet, and the number of the last.
func (r *Run) Take() (events []*journal.Event, last int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	events, r.pending = r.pending, nil
	r.pendingBytes.Store(0)
	return events, r.count
}

// Sync returns once all that has been recorded is committed.
func (r *Run) Sync(ctx context.Context) error {
	r.mu.Lock()
	count := r.count
	r.mu.Unlock()
	return r.host.Sync(ctx, count)
}

// keep encodes v for an event. The caller does not hold the lock.
func (r *Run) keep(v value.Value) *journal.Payload {
	json := value.JSON(v)
	r.jsonBytes.Add(int64(len(json)))
	payload, err := r.host.Keep(json)
	if err != nil {
		r.halt(err)
	}
	r.pendingBytes.Add(int64(len(payload.GetJson())))
	return payload
}

// fetch decodes what keep encoded. The caller does not hold the lock.
func (r *Run) fetch(payload *journal.Payload) value.Value {
	if payload == nil {
		return nil
	}
	var v value.Value
	json, err := r.host.Fetch(payload)
	if r.jsonBytes.Add(int64(len(json))); err == nil {
		v, err = value.Parse(json)
	}
	if err != nil {
		r.halt(err)
	}
	return v
}

func (r *Run) fetchObject(payload *journal.Payload) *value.Object {
	object, _ := r.fetch(payload).(*value.Object)
	return object
}
