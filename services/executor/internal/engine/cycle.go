package engine

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/headrace-dev/headrace/internal/flow"
)

type cycleState struct {
	pass int
	// unfinished counts the parts that have yet to run or be skipped in this pass.
	unfinished int
	// before holds its nodes' slots as they stood when this pass began.
	before []slot
}

// passRecord returns the record under which the present pass of a cycle is recorded. The caller holds the lock.
func (f *frame) passRecord(c *flow.Cycle) *record {
	if c == nil {
		return f.rec
	}
	rec := f.passRecord(c.Parent)
	if pass := f.cycles[c.Slot].pass; pass > 1 {
		return rec.child(segment(c.Head.Name) + "~" + strconv.Itoa(pass))
	}
	return rec
}

// enter begins a cycle's first pass. Without arrivals that pass skips every node.
func (f *frame) enter(c *flow.Cycle, arrivals []Arrival) {
	for _, n := range c.Nodes {
		if n.Cycle == c && len(arrivals) > 0 {
			f.slots[n.Slot].count = 0
		}
	}
	f.cycles[c.Slot].pass = 0
	f.beginPass(c, arrivals)
}

func (f *frame) beginPass(c *flow.Cycle, arrivals []Arrival) {
	state := &f.cycles[c.Slot]
	if state.before == nil {
		state.before = make([]slot, len(f.slots))
	}
	state.pass, state.unfinished = state.pass+1, c.Parts
	for _, n := range c.Nodes {
		state.before[n.Slot] = f.slots[n.Slot]
		f.waiting[n.Slot] = int32(len(n.In))
		for _, e := range n.Out {
			f.edges[e.Slot] = edgeState{}
		}
	}
	f.due = append(f.due, dueNode{c.Head, arrivals})
}

// partFinished notes that a node or cycle directly in c is over, and ends c's pass if it was the last.
func (f *frame) partFinished(c *flow.Cycle) error {
	if c == nil {
		return nil
	}
	state := &f.cycles[c.Slot]
	if state.unfinished--; state.unfinished > 0 {
		return nil
	}
	taken := func(e *flow.Edge) bool { return f.edges[e.Slot].taken }
	back, exit := slices.IndexFunc(c.Back, taken), slices.IndexFunc(c.Exits, taken)
	switch {
	case back < 0:
		for _, e := range c.Exits {
			if e.Within == c.Parent {
				f.deliver(e)
			}
		}
		return f.partFinished(c.Parent)
	case exit >= 0:
		return f.cycleFailure(c, "CYCLE_CONFLICT", "in one pass of the cycle of %s, %s led back while %s led out to %s",
			c.Head, c.Back[back].From, c.Exits[exit].From, c.Exits[exit].To)
	case state.pass >= f.scope.flow.MaxPasses:
		return f.cycleFailure(c, "PASS_LIMIT", "the cycle of %s did not end within max_passes (%d)", c.Head, f.scope.flow.MaxPasses)
	}
	f.beginPass(c, f.arrivals(c.Back))
	return nil
}

func (f *frame) cycleFailure(c *flow.Cycle, reason, format string, args ...any) error {
	head, _ := f.open(c.Head, false)
	return &Failure{Reason: reason, Message: fmt.Sprintf(format, args...), Node: c.Head.Name, Step: head.id}
}
