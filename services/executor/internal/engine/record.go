package engine

import (
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// record is what is known of one step, or of a call, wait or graph under one. The run's lock guards it.
type record struct {
	id       string
	parent   *record
	children map[string]*record
	// open counts the nodes that have started and the waits that have begun, here and below, without an end.
	open int

	// A node has these.
	isNode   bool
	started  int64
	failures int
	ended    *journal.NodeEnded

	// A call or a graph has these. A graph keeps its frame while it is suspended.
	calling bool
	done    *journal.Ended
	frame   *frame
	texts   int32

	wait *wait

	// parked says that it last returned ErrSuspended, and woken that a wait below it has ended since it last began.
	parked, woken bool
	onWake        func()
}

func (rec *record) child(segment string) *record {
	found := rec.children[segment]
	if found == nil {
		if found = (&record{id: segment, parent: rec}); rec.parent != nil {
			found.id = rec.id + "/" + segment
		}
		if rec.children == nil {
			rec.children = map[string]*record{}
		}
		rec.children[segment] = found
	}
	return found
}

func (rec *record) descend(id string) *record {
	if id != "" {
		for segment := range strings.SplitSeq(id, "/") {
			rec = rec.child(segment)
		}
	}
	return rec
}

func (rec *record) addOpen(n int) {
	for ; rec != nil; rec = rec.parent {
		rec.open += n
	}
}

func (rec *record) wake() {
	for ; rec != nil; rec = rec.parent {
		if rec.woken = true; rec.onWake != nil {
			rec.onWake()
			rec.onWake = nil
		}
	}
}

// forgetFailures readies what is below rec for another attempt. What succeeded stays, and so is not repeated.
// A call that was cut off under at_most_once may be made again only by a retry of its own node.
func (rec *record) forgetFailures(own bool) {
	for _, c := range rec.children {
		c.calling, c.frame, c.parked, c.onWake = c.calling && !own, nil, false, nil
		if failure := c.done.GetFailure(); failure != nil {
			c.calling = !own && failure.GetError().GetReason() == ReasonInterrupted
			c.done = nil
		}
		if c.wait != nil && c.wait.ended.GetWithdrawn() {
			c.wait = nil
		}
		if c.ended != nil && !gaveResult(c.ended) && c.ended.GetState() != executorv1.Step_SKIPPED {
			c.started, c.failures, c.ended = 0, 0, nil
			for segment := range c.children {
				if segment[0] == '~' {
					delete(c.children, segment)
				}
			}
		}
		c.forgetFailures(own && !c.isNode)
	}
}

func gaveResult(ended *journal.NodeEnded) bool {
	return ended.GetState() == executorv1.Step_SUCCEEDED || ended.GetState() == executorv1.Step_HANDLED
}

// A node's name is one segment of an id. Names cannot hold ~, which marks passes and the engine's own steps.
var (
	toSegment   = strings.NewReplacer("%", "%25", "/", "%2F")
	fromSegment = strings.NewReplacer("%25", "%", "%2F", "/")
)

func segment(name string) string {
	if strings.ContainsAny(name, "%/") {
		return toSegment.Replace(name)
	}
	return name
}

// NodeOf returns the name of the node whose step has this id.
func NodeOf(stepID string) string {
	return fromSegment.Replace(stepID[strings.LastIndexByte(stepID, '/')+1:])
}
