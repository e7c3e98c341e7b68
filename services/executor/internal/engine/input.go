package engine

import (
	"maps"
	"sync"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/mask"
)

// view is a flow's input as guardrails have left it. It travels along the edges, and nil is the input as it came.
type view struct {
	value value.Value
	// covers holds the views that it was made from, and so hides no less than.
	covers map[*view]bool
}

func newView(v value.Value, from ...*view) *view {
	made := &view{v, map[*view]bool{}}
	for _, earlier := range from {
		if earlier != nil {
			made.covers[earlier] = true
			maps.Copy(made.covers, earlier.covers)
		}
	}
	return made
}

// join returns a view that hides all that a or b does.
func (s *scope) join(a, b *view) *view {
	switch {
	case a == b || b == nil || a != nil && a.covers[b]:
		return a
	case a == nil || b.covers[a] || mask.Same(a.value, b.value):
		return b
	default:
		return newView(mask.Join(s.input, a.value, b.value), a, b)
	}
}

func (s *scope) viewOf(arrivals []Arrival) (joined *view) {
	for _, arrival := range arrivals {
		joined = s.join(joined, arrival.view)
	}
	return joined
}

// sight is the input as one node sees it. The items of a loop change it side by side.
type sight struct {
	mu           sync.Mutex
	arrived, now *view
}

func (j *job) view() *view {
	j.seen.mu.Lock()
	defer j.seen.mu.Unlock()
	return j.seen.now
}

// see has the node, and what follows it, see no more of the input than masked shows.
func (j *job) see(masked value.Value) {
	j.seen.mu.Lock()
	defer j.seen.mu.Unlock()
	j.seen.now = j.frame.scope.join(j.seen.now, newView(masked, j.seen.arrived))
}

// Input is the key input.
func (s *Step) Input() value.Value {
	if v := s.job.view(); v != nil {
		return v.value
	}
	return s.job.frame.scope.input
}

// MaskInput says that a guardrail has turned checked into masked. If checked is the input, then masked is the input from
// here on. Otherwise, if it may hold parts of the input, what was masked is hidden wherever the input has it.
func (s *Step) MaskInput(checked, masked value.Value, holdsParts bool) {
	switch input := s.Input(); {
	case mask.Same(checked, masked):
	case mask.Same(checked, input):
		s.job.see(masked)
	case holdsParts:
		if hidden := mask.Carry(checked, masked)(input); !mask.Same(hidden, input) {
			s.job.see(hidden)
		}
	}
}

// keepView encodes a view for an event, unless it is the one that arrived. The caller does not hold the lock.
func (r *Run) keepView(v, arrived *view) *journal.Payload {
	if v == arrived {
		return nil
	}
	return r.keep(v.value)
}

// viewAfter undoes keepView.
func (r *Run) viewAfter(kept *journal.Payload, arrived *view) *view {
	if kept == nil {
		return arrived
	}
	return newView(r.fetch(kept), arrived)
}
