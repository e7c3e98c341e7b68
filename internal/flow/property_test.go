package flow_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/expr"
)

// model is a graph that answers questions by brute force, straight from the language's definitions.
// Node 0 is the start and the last is the output. Every other is a router with a port for each edge, and one with none.
type model struct {
	size  int
	edges [][2]int
}

func randomModel(seed uint64) model {
	random := rand.New(rand.NewPCG(seed, 0))
	m := model{size: 4 + random.IntN(7)}
	m.edges = append(m.edges, [2]int{0, 1})
	for to := 2; to < m.size; to++ {
		m.edges = append(m.edges, [2]int{max(1, to-1-random.IntN(3)), to})
	}
	for range random.IntN(6) {
		if e := [2]int{1 + random.IntN(m.size-2), 1 + random.IntN(m.size-1)}; !slices.Contains(m.edges, e) {
			m.edges = append(m.edges, e)
		}
	}
	random.Shuffle(len(m.edges), func(i, j int) { m.edges[i], m.edges[j] = m.edges[j], m.edges[i] })
	return m
}

func (m model) name(n int) string {
	switch n {
	case 0:
		return "Start"
	case m.size - 1:
		return "Done"
	default:
		return fmt.Sprint("n", n)
	}
}

// source is the flow, in which reader reads key.
func (m model) source(reader int, key string) string {
	var nodes, edges []string
	routes := make([]string, m.size)
	for _, e := range m.edges {
		port := ""
		if e[0] > 0 {
			port, routes[e[0]] = fmt.Sprint(":p", e[1]), routes[e[0]]+fmt.Sprintf(", {name: p%d}", e[1])
		}
		edges = append(edges, m.name(e[0])+port+">"+m.name(e[1]))
	}
	for n := 1; n < m.size-1; n++ {
		subject := "input"
		if n == reader {
			subject = key
		}
		nodes = append(nodes, fmt.Sprintf("{name: n%d, router: {mode: model, key: %s, routes: [{name: spare}%s]}}", n, subject, routes[n]))
	}
	return graph(strings.Join(edges, " "), nodes...)
}

// path reports whether one or more edges that pass lead from one node to another.
func (m model) path(from, to int, pass func(e [2]int) bool) bool {
	reached := make([]bool, m.size)
	for range m.size {
		for _, e := range m.edges {
			reached[e[1]] = reached[e[1]] || (e[0] == from || reached[e[0]]) && pass(e)
		}
	}
	return reached[to]
}

func anyEdge([2]int) bool { return true }

func avoiding(n int) func([2]int) bool { return func(e [2]int) bool { return e[1] != n } }

func (m model) dominates(head, n int) bool { return n != 0 && !m.path(0, n, avoiding(head)) }
func (m model) back(e [2]int) bool         { return m.dominates(e[1], e[0]) }
func (m model) forward(e [2]int) bool      { return !m.back(e) }

// cycle returns which nodes belong to the cycle of head; none if it heads no cycle.
func (m model) cycle(head int) []bool {
	in := make([]bool, m.size)
	leadsTo := func(n int, wanted func([2]int) bool) bool {
		return slices.ContainsFunc(m.edges, func(e [2]int) bool { return wanted(e) && (e[0] == n || m.path(n, e[0], avoiding(head))) })
	}
	for n := range in {
		in[n] = m.dominates(head, n) && leadsTo(n, func(e [2]int) bool { return e[1] == head && m.back(e) })
	}
	for range m.size {
		for n := 1; n < m.size-1; n++ {
			fromOutside := slices.ContainsFunc(m.edges, func(e [2]int) bool { return e[1] == n && !in[e[0]] && m.forward(e) })
			in[n] = in[n] || !fromOutside && !leadsTo(n, func(e [2]int) bool { return e[1] == m.size-1 || m.back(e) && m.dominates(e[1], head) })
		}
	}
	return in
}

func TestRandomGraphsAgreeWithTheModel(t *testing.T) {
	var refused, cyclic int
	for seed := range uint64(400) {
		m := randomModel(seed)
		source := m.source(0, "")
		if slices.ContainsFunc(m.edges, func(e [2]int) bool { return m.path(e[0], e[0], m.forward) }) {
			wantFaults(t, source, "can be entered at more than one node")
			refused++
			continue
		}
		f := compile(t, source)
		cyclic += min(len(f.Graph.Cycles), 1)
		cycles := make([][]bool, m.size)
		for head := range cycles {
			cycles[head] = m.cycle(head)
			for n, want := range cycles[head] {
				if h := f.Nodes[head]; (h.Heads() && h.Cycle.Contains(f.Nodes[n])) != want || h.Heads() && slices.Contains(h.Cycle.Nodes, f.Nodes[n]) != want {
					t.Fatalf("seed %d: %s in the cycle of %s should be %t:\n%s", seed, m.name(n), m.name(head), want, source)
				}
			}
		}
		reader := 1 + int(seed)%(m.size-2)
		for read := range m.size {
			if problem := m.judgeRead(reader, read, cycles); problem != "" {
				t.Fatalf("seed %d: %s reading %s: %s:\n%s", seed, m.name(reader), m.name(read), problem, source)
			}
		}
	}
	if refused < 20 || cyclic < 100 {
		t.Errorf("only %d graphs were refused and %d had cycles", refused, cyclic)
	}
}

func (m model) judgeRead(reader, read int, cycles [][]bool) (problem string) {
	bundle, faults := check(m.source(reader, m.name(read)+".output"))
	if allowed := m.path(read, reader, anyEdge); allowed != (len(faults) == 0) {
		return fmt.Sprintf("allowed is %t, but the faults are %v", allowed, faults.Err())
	} else if !allowed {
		return ""
	}
	unit, err := flow.Compile(bundle)
	if err != nil {
		return err.Error()
	}
	slot := unit.Flow.Nodes[reader].Fields["key"].(*expr.Ref).Slots[0]
	thisPass := m.path(read, reader, func(e [2]int) bool { return m.forward(e) || !cycles[e[1]][reader] })
	if slot.Node != read || (slot.Before < 0) != thisPass {
		return fmt.Sprintf("the slot is %+v, but reading this pass is %t", slot, thisPass)
	}
	return ""
}
