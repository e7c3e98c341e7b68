package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/limits"
)

// shapes builds valid flows of about a given number of nodes.
var shapes = map[string]func(nodes int) string{
	"chain": func(nodes int) string {
		list := []string{pass("n0")}
		for i := 1; i < nodes-2; i++ {
			list = append(list, reads(fmt.Sprint("n", i), fmt.Sprintf("{n%d.output} {Start.output}", i-1)))
		}
		return chain(list...)
	},
	"cycles": func(nodes int) string {
		list, edges := []string{}, "Start>"
		for i := range nodes/2 - 1 {
			list = append(list, reads(fmt.Sprint("a", i), fmt.Sprintf("{c%d.output}", i)), fork(fmt.Sprint("c", i)))
			edges += fmt.Sprintf("a%[1]d a%[1]d>c%[1]d c%[1]d:true>a%[1]d c%[1]d:false>", i)
		}
		return graph(edges+"Done", list...)
	},
	"fan": func(nodes int) string {
		list, edges := []string{}, ""
		for i := range nodes - 2 {
			list, edges = append(list, fmt.Sprintf("{name: m%d, model: {}}", i)), edges+fmt.Sprintf("Start>m%[1]d m%[1]d>Done ", i)
		}
		return graph(edges, list...)
	},
}

func BenchmarkParseLinkCompile(b *testing.B) {
	for name, shape := range shapes {
		for _, nodes := range []int{200, 2000} {
			b.Run(fmt.Sprint(name, "/", nodes), func(b *testing.B) {
				source := shape(nodes)
				for b.Loop() {
					compile(b, source)
				}
			})
		}
	}
}

// Allocations stand in for time, which a test cannot measure reliably.
func TestWorkGrowsWithTheFlow(t *testing.T) {
	for name, shape := range shapes {
		cost := func(source string) float64 { return testing.AllocsPerRun(1, func() { compile(t, source) }) }
		if growth := cost(shape(2000)) / cost(shape(200)); growth > 12 {
			t.Errorf("%s: ten times the nodes take %.1f times the allocations", name, growth)
		}
	}
}

func TestRefusalsNameTheirLimit(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 15 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	const deep = "nested deeper than the limit of 64 (--max-nesting)"
	for name, c := range map[string]struct{ source, want string }{
		"size":           {chain() + "#" + strings.Repeat("x", 4<<20), "the file is larger than the limit of 4194304 bytes (--max-flow-bytes)"},
		"nodes":          {shapes["chain"](2001), "2001 nodes are more than the limit of 2000 (--max-nodes)"},
		"edges":          {chain() + "edges: [" + strings.Repeat("a,", 20001) + "]", "20001 edges are more than the limit of 20000 (--max-nodes)"},
		"aliases":        {bomb, "aliases expand to more than the limit of 4194304 bytes (--max-flow-bytes)"},
		"alias in self":  {"a: &a [*a]", deep},
		"deep YAML":      {"a: " + strings.Repeat("[", 64) + strings.Repeat("]", 64), deep},
		"deep JSON":      {strings.Repeat("[", 65) + strings.Repeat("]", 65), deep},
		"very deep JSON": {strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20), deep},
		"very deep YAML": {strings.Repeat("- ", 1<<20), deep},
		"documents":      {strings.Repeat("a: 1\n---\n", 100_000), "a file may hold at most 10000 documents"},
	} {
		if _, faults := check(c.source); len(faults) != 1 || faults[0].GetMessage() != c.want {
			t.Errorf("%s: got %v", name, faults.Err())
		}
	}
}

func TestLoopsAndCyclesNestOnlySoDeep(t *testing.T) {
	lim := limits.Default()
	lim.Nesting = 5
	var loops, forks []string
	inward, around := "Start>n0 n0:done>Done n5:item>n5", "Start>n0 n0:false>Done n5:true>n5"
	for i := range 6 {
		loops, forks = append(loops, loop(fmt.Sprint("n", i))), append(forks, fork(fmt.Sprint("n", i)))
		if i < 5 {
			inward += fmt.Sprintf(" n%d:item>n%d", i, i+1)
			around += fmt.Sprintf(" n%d:true>n%d n%[2]d:false>n%[1]d", i, i+1)
		}
	}
	for what, source := range map[string]string{"loops": graph(inward, loops...), "cycles": graph(around, forks...)} {
		compile(t, source)
		want := `node "n5": ` + what + " lie deeper within one another than the limit of 5 (--max-nesting)"
		if _, faults := checkWithin(source, lim); len(faults) != 1 || faults[0].GetMessage() != want {
			t.Errorf("got %v", faults.Err())
		}
	}
}

func TestAHopelessFileGetsABoundedAnswer(t *testing.T) {
	var nodes []string
	for i := range 1900 {
		nodes = append(nodes, reads(fmt.Sprint("n", i), fmt.Sprintf("{x%d.a} {y%[1]d.a}", i)))
	}
	_, faults := check(chain(nodes...))
	if lines := strings.Split(faults.Err().Error(), "\n"); len(faults) != 1000 || len(lines) != 26 || lines[25] != "and 975 more, which validate lists" {
		t.Errorf("%d faults in %d lines", len(faults), len(lines))
	}
}
