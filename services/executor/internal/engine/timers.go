package engine

import (
	"container/heap"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// timers knows which of a run's waits falls due next, so that a wake costs the same however many there are.
// The run's lock guards it.
type timers struct {
	// ahead may still hold waits that have ended.
	ahead byTime
	// expiring holds the approvals whose time has come, and whose decision has been asked for.
	expiring byTime
	// pauses counts the open waits that come before a retry.
	pauses int
	// clock is set for the first of ahead while the run is being driven.
	clock *time.Timer
}

// byTime is a heap of waits.
type byTime []*wait

func (h byTime) Len() int           { return len(h) }
func (h byTime) Less(i, j int) bool { return h[i].started.GetUntil() < h[j].started.GetUntil() }
func (h byTime) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byTime) Push(w any)        { *h = append(*h, w.(*wait)) }

func (h *byTime) Pop() any {
	last := (*h)[len(*h)-1]
	(*h)[len(*h)-1], *h = nil, (*h)[:len(*h)-1]
	return last
}

// due returns when the first open wait ends, which is then on top, or zero if there is none.
func (h *byTime) due() time.Time {
	for len(*h) > 0 && (*h)[0].ended != nil {
		heap.Pop(h)
	}
	if len(*h) == 0 {
		return time.Time{}
	}
	return time.UnixMicro((*h)[0].started.GetUntil())
}

func (t *timers) due() time.Time {
	if overdue := t.expiring.due(); !overdue.IsZero() {
		return overdue
	}
	return t.ahead.due()
}

func (r *Run) setDriving(driving bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// An expiry that was asked for may have been lost with an earlier host.
	for r.driving = driving; !r.timers.expiring.due().IsZero(); {
		heap.Push(&r.timers.ahead, heap.Pop(&r.timers.expiring))
	}
	r.setClock()
}

// setClock follows each change to the first timer. The caller holds the lock.
func (r *Run) setClock() {
	t := &r.timers
	if t.clock != nil {
		t.clock.Stop()
	}
	if due := t.ahead.due(); r.driving && !due.IsZero() {
		t.clock = time.AfterFunc(time.Until(due), r.ring)
	}
}

// ring ends the timers that are due.
func (r *Run) ring() {
	r.mu.Lock()
	t, now := &r.timers, time.Now()
	var expired []string
	for due := t.ahead.due(); r.driving && !due.IsZero() && !due.After(now); due = t.ahead.due() {
		w := heap.Pop(&t.ahead).(*wait)
		if approval := w.started.GetApproval(); approval != nil {
			heap.Push(&t.expiring, w)
			expired = append(expired, approval.GetId())
		} else {
			r.emit(w.rec, &journal.Event{Event: &journal.Event_WaitEnded{WaitEnded: &journal.WaitEnded{}}})
		}
	}
	r.setClock()
	ctx, host, count := r.ctx, r.host, r.count
	r.mu.Unlock()
	// An expiry competes with the approvers, so it takes their way, for which the question must be on record.
	if len(expired) > 0 && host.Sync(ctx, count) == nil {
		for _, id := range expired {
			host.Expire(id)
		}
	}
}
