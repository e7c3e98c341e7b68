package engine

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Inherited returns the events of a run of the flow was that a fork from one step keeps, to go on with the flow now.
// Those are the events of each step that gave a result and, in neither flow, holds that step, lies in it or follows it.
func Inherited(history []*journal.Event, from string, was, now *flow.Flow) []*journal.Event {
	type step struct{ started, ended int }
	steps := map[string]step{}
	for i, e := range history {
		if e.GetNodeStarted() != nil {
			steps[e.GetStep()] = step{started: i + 1}
		} else if ended := e.GetNodeEnded(); ended != nil && ended.GetKind() == "" {
			steps[e.GetStep()] = step{steps[e.GetStep()].started, i + 1}
		} else if ended != nil {
			steps[e.GetStep()] = step{i + 1, i + 1}
		}
	}
	fork := &fork{names: map[*flow.Graph]map[string]*flow.Node{}}
	origins := [][]position{fork.locate(from, was), fork.locate(from, now)}
	keep := map[string]bool{}
	for id, s := range steps {
		if s.ended == 0 || s.started == 0 || !gaveResult(history[s.ended-1].GetNodeEnded()) {
			continue
		}
		before, after := fork.locate(id, was), fork.locate(id, now)
		keep[id] = precedesInRounds(id, from, origins[0], origins[1]) || id != from && !strings.HasPrefix(id, from+"/") && !strings.HasPrefix(from, id+"/") &&
			fits(id, after, before, history[s.ended-1].GetNodeEnded()) && !fork.later(before, origins[0]) && !fork.later(after, origins[1])
	}
	var kept []*journal.Event
	for i, e := range history {
		id := e.GetStep()
		s := steps[id]
		if e.GetVariablesSet() != nil {
			id = id[:strings.LastIndexByte(id, '/')]
		} else if ended := e.GetEnded(); ended != nil && ended.GetFailure() == nil {
			keep[id] = precedesInRounds(id, from, origins[0], origins[1])
		} else if i+1 != s.started && i+1 != s.ended {
			continue
		}
		if keep[id] {
			e = proto.CloneOf(e)
			e.Inherited, kept = true, append(kept, e)
		}
	}
	return kept
}

// precedesInRounds is for a fork from a step within a node that works in rounds, such as an agent's tool call, whose id
// goes on with ROUND/POSITION. It reports whether id is of an earlier round, or another part of that one, or of the set-up.
func precedesInRounds(id, from string, was, now []position) bool {
	if len(was) == 0 || len(was) != len(now) {
		return false
	}
	holder := was[len(was)-1]
	if holder.within == "" || holder.node.Body != nil || holder.node.Links["flow"] != nil || holder.node.Kind != now[len(now)-1].node.Kind {
		return false
	}
	origin, step := strings.Split(from, "/"), strings.Split(id, "/")
	at := holder.depth + 1
	if len(step) <= at || len(origin) <= at+1 || !slices.Equal(step[:at], origin[:at]) {
		return false
	}
	round, err := strconv.Atoi(step[at])
	forked, _ := strconv.Atoi(origin[at])
	if err != nil {
		return step[at] == SetUp
	}
	return round < forked || round == forked && len(step) > at+1 && step[at+1] != origin[at+1]
}

// fits reports whether the new flow has the step's node, of the same kind and with the port that it took.
func fits(id string, now, was []position, ended *journal.NodeEnded) bool {
	// A step within a node, such as a tool, is no node of the graph even if it has the name of one.
	if len(now) == 0 || len(now) != len(was) || now[len(now)-1].within != "" {
		return false
	}
	n := now[len(now)-1].node
	return n.Name == NodeOf(id) && n.Kind == was[len(was)-1].node.Kind &&
		(ended.GetPort() == "" || slices.Contains(n.Ports, ended.GetPort())) &&
		(ended.GetState() != executorv1.Step_HANDLED || n.Spec.GetOnError() != "stop")
}

// position is one level of a step's id: a node, the passes that it ran in, and which of its graphs the id goes on into.
type position struct {
	node   *flow.Node
	passes map[string]int
	within string
	// depth is how many segments of the id stand before the node's own.
	depth int
}

type fork struct {
	names map[*flow.Graph]map[string]*flow.Node
}

// locate reads an id against a flow, as far as that flow has its nodes.
func (f *fork) locate(id string, in *flow.Flow) (levels []position) {
	graph, at := in.Graph, position{passes: map[string]int{}}
	for segments := strings.Split(id, "/"); len(segments) > 0 && graph != nil; segments = segments[1:] {
		name := NodeOf(segments[0])
		if head, pass, ok := strings.Cut(name, "~"); ok {
			at.passes[head], _ = strconv.Atoi(pass)
			continue
		}
		if at.node = f.node(graph, name); at.node == nil {
			break
		}
		if at.depth = strings.Count(id, "/") + 1 - len(segments); len(segments) > 1 {
			at.within, segments = segments[1], segments[1:]
		}
		if graph = at.node.Body; at.node.Links["flow"] != nil {
			graph = at.node.Links["flow"].Flow.Graph
		}
		levels, at = append(levels, at), position{passes: map[string]int{}}
	}
	return levels
}

func (f *fork) node(graph *flow.Graph, name string) *flow.Node {
	if f.names[graph] == nil {
		f.names[graph] = map[string]*flow.Node{}
		for _, n := range graph.Nodes {
			f.names[graph][n.Name] = n
		}
	}
	return f.names[graph][name]
}

// later reports whether a step waits, directly or not, for the origin. Other items of the same loop do not.
func (f *fork) later(step, origin []position) bool {
	for i := range min(len(step), len(origin)) {
		s, o := step[i], origin[i]
		var shared []*flow.Cycle
		for around := s.node.Cycle; around != nil; around = around.Parent {
			if around.Contains(o.node) {
				shared = append(shared, around)
			}
		}
		for _, cycle := range slices.Backward(shared) {
			if head := cycle.Head.Name; s.passes[head] != o.passes[head] {
				return s.passes[head] > o.passes[head]
			}
		}
		if s.node != o.node {
			return s.node.Follows(o.node)
		}
		if s.within != o.within {
			return false
		}
	}
	return false
}
