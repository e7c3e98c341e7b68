package engine

import (
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Sources returns the sources of the nodes from which taken edges lead here. Those of a node stand before those that
// arrived at it, and at a join they follow the order of edges, so timing plays no part.
func (s *Step) Sources() []value.Value { return gather(nil, s.job.arrivals) }

// gather lists own and then what arrived, each source once. Sources are objects, which compare by identity.
func gather(own []value.Value, arrivals []Arrival) []value.Value {
	if len(own) == 0 && len(arrivals) == 1 {
		return arrivals[0].sources
	}
	all, seen := own[:len(own):len(own)], map[value.Value]bool{}
	for _, arrival := range arrivals {
		for _, source := range arrival.sources {
			if !seen[source] {
				all, seen[source] = append(all, source), true
			}
		}
	}
	return all
}

// follow works out the sources behind a node's result.
func (result *Result) follow(arrivals []Arrival) {
	if result.behind = result.Sources; !result.SourcesReplaced {
		result.behind = gather(result.Sources, arrivals)
	}
}

// answer returns the result of the first output, in file order, that has been reached, or nil.
func (f *frame) answer() *Result {
	for _, n := range f.graph.Outputs {
		if result := f.reached(n); result != nil {
			return result
		}
	}
	return nil
}

func (f *frame) sources() []value.Value {
	if answer := f.answer(); answer != nil {
		return answer.behind
	}
	return nil
}

func (r *Run) keepSources(sources []value.Value) *journal.Payload {
	if len(sources) == 0 {
		return nil
	}
	return r.keep(sources)
}

func (r *Run) fetchSources(payload *journal.Payload) []value.Value {
	sources, _ := r.fetch(payload).([]value.Value)
	return sources
}
