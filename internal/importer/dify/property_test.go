package dify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

// graphs writes random chatflows, and works out by Dify's rules what each answers to the query "yes".
type graphs struct {
	*rand.Rand
	nodes, edges []string
}

func (g *graphs) edge(from, handle, to string) {
	g.edges = append(g.edges, fmt.Sprintf("{source: %s, sourceHandle: '%s', target: %s}", from, handle, to))
}

// body adds nodes after entry, and returns the answers that they give if entry runs.
func (g *graphs) body(parent, entry string, depth int) (answers []string) {
	type exit struct {
		node, handle string
		taken        bool
	}
	exits := []exit{{entry, "source", true}}
	for range 1 + g.IntN(5) {
		id, runs := fmt.Sprint("n", len(g.nodes)), false
		for _, i := range g.Perm(len(exits))[:1+g.IntN(min(2, len(exits)))] {
			g.edge(exits[i].node, exits[i].handle, id)
			runs = runs || exits[i].taken
		}
		add := func(id, parent, data string) {
			g.nodes = append(g.nodes, fmt.Sprintf("{id: %s, parentId: '%s', data: {title: Step, %s}}", id, parent, data))
		}
		var said []string
		switch kind := g.IntN(4 + 2*min(depth, 1)); kind {
		case 0:
			holds := g.IntN(2) == 0
			add(id, parent, fmt.Sprintf("type: if-else, conditions: [{variable_selector: [sys, query], comparison_operator: is, value: %s}]", map[bool]string{true: "yes", false: "no"}[holds]))
			exits = append(exits, exit{id, "true", runs && holds}, exit{id, "false", runs && !holds})
			continue
		case 1:
			fails := g.IntN(2) == 0
			add(id, parent, fmt.Sprintf("type: template-transform, template: '{{ 1 // %d }}', error_strategy: fail-branch", map[bool]int{true: 0, false: 1}[fails]))
			exits = append(exits, exit{id, "source", runs && !fails}, exit{id, "fail-branch", runs && fails})
			continue
		case 2, 3:
			add(id, parent, "type: answer, answer: '"+id+" '")
			said = []string{id}
		default:
			marker := map[int]string{4: "iteration", 5: "loop"}[kind]
			add(id, parent, "type: "+marker+", iterator_selector: [conversation, pair], output_selector: ["+id+", item], loop_count: 2")
			add(id+"start", id, "type: "+marker+"-start")
			said = slices.Repeat(g.body(id, id+"start", depth-1), 2)
		}
		if exits = append(exits, exit{id, "source", runs}); runs {
			answers = append(answers, said...)
		}
	}
	return answers
}

func TestRandomGraphsGiveEachAnswerThatDifyWould(t *testing.T) {
	b := importtest.New(t)
	for seed := range uint64(60) {
		g := &graphs{Rand: rand.New(rand.NewPCG(seed, 0)), nodes: []string{"{id: start, data: {type: start}}", "{id: first, data: {type: answer, answer: 'first '}}"}}
		g.edge("start", "source", "first")
		want := append([]string{"first"}, g.body("", "first", 2)...)
		export := "app: {name: random, mode: advanced-chat}\nworkflow:\n  conversation_variables: [{name: pair, value_type: 'array[string]', value: [a, b]}]\n" +
			"  graph:\n    nodes:\n    - " + strings.Join(g.nodes, "\n    - ") + "\n    edges:\n    - " + strings.Join(g.edges, "\n    - ")
		run := b.Run(importtest.Import(t, export).GetText(), "yes")
		text, _ := run.Output.(string)
		// Parallel branches answer in any order.
		if got := slices.Sorted(strings.FieldsSeq(text)); !strings.HasPrefix(text, "first ") || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("seed %d gives %v, want %v, from:\n%s", seed, run, want, export)
		}
	}
}
