package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// scope is what a flow's graph shares with its loop bodies.
type scope struct {
	flow      *flow.Flow
	input     value.Value
	sessionID string
	// top says that this is the run's own flow. A subflow's answer goes to target, if it may be streamed.
	top    bool
	target *target
	// caller is the job that runs a subflow.
	caller *job
}

// Arrival is what came in on one edge.
type Arrival struct {
	From  string
	Value value.Value
	// step is the one whose output Value is, if any.
	step string
	// sources are those behind Value.
	sources []value.Value
	view    *view
}

type edgeState struct {
	Arrival
	taken, ended bool
}

// slot is a node's last result, and how often it has run since its innermost cycle was entered.
type slot struct {
	result *Result
	count  int
	// beforeGuard says that it last ran while a guardrail could still block.
	beforeGuard bool
}

type dueNode struct {
	node     *flow.Node
	arrivals []Arrival
}

// frame is one execution of a graph. Only the goroutine that drives it writes to it,
// and steps read only what the flow's rules guarantee to stand still while they run.
type frame struct {
	run   *Run
	scope *scope
	graph *flow.Graph
	rec   *record
	// A loop's body has these.
	outer      *frame
	item       value.Value
	index      int
	atMostOnce bool
	// view and exposure are those of the node that runs the graph. A subflow has an input of its own, and so no view.
	view     *view
	exposure exposure

	slots   []slot
	waiting []int32
	edges   []edgeState
	cycles  []cycleState
	due     []dueNode
	ready   []*job
	crew    crew
	begun   bool
}

func newFrame(r *Run, s *scope, graph *flow.Graph, rec *record) *frame {
	f := &frame{
		run: r, scope: s, graph: graph, rec: rec, crew: crew{run: r},
		slots: make([]slot, len(graph.Nodes)), waiting: make([]int32, len(graph.Nodes)),
		edges: make([]edgeState, graph.Edges), cycles: make([]cycleState, len(graph.Cycles)),
	}
	for i, n := range graph.Nodes {
		f.waiting[i] = int32(len(n.In))
	}
	return f
}

// drive runs the graph as far as it goes. After ErrSuspended it may be called again.
func (f *frame) drive(ctx context.Context) error {
	if !f.begun {
		if f.begun = true; f.graph.Start != nil {
			f.due = append(f.due, dueNode{f.graph.Start, []Arrival{{Value: f.scope.input}}})
		}
		for _, e := range f.graph.Entries {
			f.edges[e.Slot] = edgeState{Arrival: Arrival{From: e.From.Name, Value: f.item, view: f.view}, taken: true}
			f.deliver(e)
		}
		if err := f.advance(); err != nil {
			return err
		}
	}
	return f.crew.drive(ctx, math.MaxInt, f)
}

func (f *frame) next() (task, bool) {
	if len(f.ready) == 0 {
		return nil, false
	}
	j := f.ready[0]
	f.ready = shift(f.ready)
	j.target = f.targetOf(j.node)
	return j, len(f.ready) == 0
}

// shift drops the first element of a queue, and keeps its room if it is then empty.
func shift[T any](queue []T) []T {
	if len(queue) == 1 {
		return queue[:0]
	}
	return queue[1:]
}

func (f *frame) finished(t task, err error) error {
	if j := t.(*job); err == nil {
		err = f.finish(j.node, j.rec, &j.result)
	}
	if err != nil {
		return err
	}
	return f.advance()
}

// advance settles every node that is skipped or has a recorded end, and readies the others that are due.
func (f *frame) advance() error {
	for len(f.due) > 0 {
		n, arrivals := f.due[0].node, f.due[0].arrivals
		f.due = shift(f.due)
		rec, ended := f.open(n, len(arrivals) == 0)
		var result *Result
		if len(arrivals) > 0 {
			exposure, seen := f.exposureOf(n), f.scope.viewOf(arrivals)
			f.slots[n.Slot].count++
			f.slots[n.Slot].beforeGuard = exposure.beforeGuard
			switch {
			case gaveResult(ended):
				result = f.run.recalled(ended, arrivals, seen)
			case ended.GetFailure() != nil:
				return storedFailure(ended.GetFailure())
			default:
				f.ready = append(f.ready, &job{frame: f, node: n, rec: rec, arrivals: arrivals, exposure: exposure, seen: sight{arrived: seen}})
				continue
			}
		}
		if err := f.finish(n, rec, result); err != nil {
			return err
		}
	}
	return nil
}

// open returns the record of a node in the present pass, and its recorded end.
func (f *frame) open(n *flow.Node, skipped bool) (*record, *journal.NodeEnded) {
	f.run.mu.Lock()
	defer f.run.mu.Unlock()
	rec := f.passRecord(n.Cycle).child(segment(n.Name))
	if skipped && rec.ended == nil {
		f.run.emit(rec, &journal.Event{Event: &journal.Event_NodeEnded{NodeEnded: &journal.NodeEnded{State: executorv1.Step_SKIPPED, Kind: n.Kind}}})
	}
	return rec, rec.ended
}

// finish takes the edges that a result chose and skips the others. A nil result skips all.
func (f *frame) finish(n *flow.Node, rec *record, result *Result) error {
	if result != nil {
		f.slots[n.Slot].result = result
	}
	for _, e := range n.Out {
		state := &f.edges[e.Slot]
		switch {
		case result == nil:
		case result.Split != nil:
			state.From, state.sources, state.view = n.Name, result.behind, result.view
			state.Value, state.taken = result.Split.Get(e.Port)
		case e.Port == result.Port || result.Port == "" && e.Port == n.Ports[0]:
			state.Arrival, state.taken = Arrival{n.Name, result.Value, rec.id, result.behind, result.view}, true
		}
		if e.Within == n.Cycle {
			f.deliver(e)
		}
	}
	return f.partFinished(n.Cycle)
}

// deliver ends an edge, which may make its target due.
func (f *frame) deliver(e *flow.Edge) {
	if f.edges[e.Slot].ended = true; e.Back {
		return
	}
	if f.waiting[e.To.Slot]--; f.waiting[e.To.Slot] > 0 {
		return
	}
	if arrivals := f.arrivals(e.To.In); e.To.Heads() {
		f.enter(e.To.Cycle, arrivals)
	} else {
		f.due = append(f.due, dueNode{e.To, arrivals})
	}
}

func (f *frame) arrivals(edges []*flow.Edge) (taken []Arrival) {
	for _, e := range edges {
		if f.edges[e.Slot].taken {
			taken = append(taken, f.edges[e.Slot].Arrival)
		}
	}
	return taken
}

// outputs returns the values of the outputs that have been reached, in file order.
func (f *frame) outputs() *value.Object {
	reached := value.NewObject(1)
	for _, n := range f.graph.Outputs {
		if result := f.reached(n); result != nil {
			reached.Set(n.Name, result.Value)
		}
	}
	return reached
}

// reached returns an output's result, or nil if it gave no value.
func (f *frame) reached(output *flow.Node) *Result {
	if result := f.slots[output.Slot].result; result != nil && result.Port != flow.PortError {
		return result
	}
	return nil
}

// noOutput is the stop of a flow that ran to its end without reaching an output.
func (f *frame) noOutput() *Failure {
	stop := &Failure{Reason: "NO_OUTPUT", Message: "no output was reached", Stop: true}
	// A port that was chosen among several is the likelier cause, so those nodes get the last word.
	for _, branching := range []bool{false, true} {
		for _, n := range slices.Backward(f.graph.Nodes) {
			result := f.slots[n.Slot].result
			if result == nil || (len(n.Ports) > 1) != branching {
				continue
			}
			ports := result.Split.Keys()
			if result.Split == nil {
				ports = []string{cmp.Or(result.Port, n.Ports[0])}
			} else if len(ports) == 0 {
				stop.Node, stop.Message = n.Name, fmt.Sprintf("no output was reached: %s had nothing to pass on", n)
			}
			if i := slices.IndexFunc(ports, func(port string) bool { return !n.Leads(port) }); i >= 0 {
				stop.Node, stop.Message = n.Name, fmt.Sprintf("no output was reached: %s took its port %q, which has no edge", n, ports[i])
			}
		}
	}
	return stop
}
