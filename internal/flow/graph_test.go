package flow_test

import (
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
)

func TestEdgeFaults(t *testing.T) {
	verdicts{
		"unknown port":  {graph("Start>C C:‸yes>Done", fork("C")), `"C" has no port "yes"; choose from true, false`},
		"no port":       {graph("Start>L L:item>B ‸L>Done", loop("L"), pass("B")), `an edge from the loop "L" must name its port: item, done`},
		"chained route": {chain("‸{name: R, router: {routes: [{name: a, value: x}]}}"), `node "R": an edge from the router "R" must name its port: a`},
		"twice":         {graph("Start>Done ‸Start>Done"), `the edge from "Start" to "Done" is already on line 6`},
		"both ports":    {graph("Start>C C:true>Done C:false>Done", fork("C"))},
		"to the start":  {graph("Start>C C:true>‸Start C:false>Done", fork("C")), `no edge may lead to the start "Start", as the one from "C" does`},
		"from output":   {graph("Start>A A>Done ‸Done>A", pass("A")), `an output ends its branch, so no edge may leave "Done"`},
		"chained output": {
			chain("‸{name: O, output: {}}"),
			`node "O": an output ends its branch, but without edges the nodes form a chain and "Done" follows it; list the edges`,
		},
		"cut-off cycle": {graph("Start>Done A>B B>A", "‸"+pass("A"), pass("B")), `node "A": no path leads to it from "Start"`},
	}.run(t)
}

func TestCycleFaults(t *testing.T) {
	capped := func(fields string) string {
		return graph("Start>A A>I I:true>A I:false>Done", pass("A"), "{name: I, if_else: {match_text: x"+fields+"}}")
	}
	verdicts{
		"two ways in": {
			graph("Start>C Start>A A>C ‸C:true>A C:false>Done", pass("A"), fork("C")),
			`the cycle through "A", "C" can be entered at more than one node; an edge back must lead to a node that lies on every path from the start to "C", and "A" does not`,
		},
		"no way out": {
			graph("Start>Done Start>A A>B ‸B>A", pass("A"), pass("B")),
			`the cycle through "A", "B" has no way out; it needs a port that does not lead back`,
		},
		"out by an edgeless port": {graph("Start>Done Start>C C:true>C", fork("C"))},
		"in and out": {
			graph("Start>A A>C C:true>A ‸C:true>Done", pass("A"), fork("C")),
			`the port "true" of "C" leads both into the cycle of "A" (to "A") and out of it (to "Done")`,
		},
		"cap leaves": {capped(", default_route: false_result")},
		"cap stays":  {capped(", default_route: ‸true"), `node "I": default_route "true" stays in the cycle of "A", so it would never end it`},
	}.run(t)
	if got := node(compile(t, capped("")), "I").CapPort; got != "false" {
		t.Errorf("a capped if_else takes %q", got)
	}
	if got := node(compile(t, one("if_else: {match_text: x, default_route: true}")), "N").CapPort; got != "" {
		t.Errorf("outside a cycle an if_else is capped, to %q", got)
	}
}

func TestLoopFaults(t *testing.T) {
	const rule = "; a body has no edge to or from the outside, and what follows a loop hangs on its port done"
	const around = "Start>L L:item>B L:done>Done "
	verdicts{
		"no body": {graph("Start>L L:done>Done", "‸"+loop("L")), `node "L": a loop needs an edge from its port "item"`},
		"edge in": {
			graph(around+"‸Start>B", loop("L"), pass("B")),
			`"B" is in the body of the loop "L", as its port item leads there, but "Start" reaches it from outside` + rule,
		},
		"edge to an enclosing loop": {
			graph("Start>O O:item>L L:item>B ‸B>O O:done>Done", loop("O"), loop("L"), pass("B")),
			`the edge from "B" to "O" leaves the body of the loop "L"` + rule,
		},
		"output": {
			graph(around, loop("L"), "‸{name: B, output: {}}"),
			`node "B": an output may be in the body of the loop "L" only with action: error; lead back to the loop, and hang the output on its port done`,
		},
		"error output":      {graph(around, loop("L"), "{name: B, output: {action: error}}")},
		"cycle in the body": {graph(around+"B:true>B B:false>L", loop("L"), fork("B"))},
		"loop in a cycle":   {graph("Start>L L:item>B B>L L:done>C C:true>L C:false>Done", loop("L"), pass("B"), fork("C"))},
	}.run(t)
}

func TestABodyIsAGraphOfItsOwn(t *testing.T) {
	f := compile(t, graph("Start>O O:item>L L:item>B B>L L:done>O O:done>Done", loop("O"), loop("L"), pass("B")))
	outer, inner := node(f, "O").Body, node(f, "L").Body
	if len(f.Graph.Nodes) != 3 || len(outer.Nodes) != 1 || node(f, "B").Graph != inner || len(f.Graph.Cycles)+len(outer.Cycles) != 0 {
		t.Errorf("graphs %v, %v and %v", f.Graph.Nodes, outer.Nodes, inner.Nodes)
	}
	if outer.Entries[0].To.Name != "L" || outer.Returns[0].Port != flow.PortDone || inner.Returns[0].From.Name != "B" {
		t.Errorf("entries %v and returns %v", outer.Entries, outer.Returns)
	}
}

func TestMermaid(t *testing.T) {
	source := graph(`Start>L L:item>C C:true>L L:done>end"x end"x>Done`, loop("L"), fork("C"), `{name: end"x, subflow: {flow: elsewhere}}`)
	want := `flowchart TD
  n1(["Start<br/>start"])
  n2{{"L<br/>loop"}}
  subgraph body2 ["each item of L"]
    n3{{"C<br/>condition"}}
  end
  n4[["end#34;x<br/>subflow"]]
  n5(["Done<br/>output"])
  n1 --> n2
  n2 -->|"item"| n3
  n2 -->|"done"| n4
  n3 -.->|"true"| n2
  n4 --> n5
`
	if got, faults := flow.Mermaid(parse(t, source)[0], limits.Default()); got != want {
		t.Errorf("got %v:\n%s", faults.Err(), got)
	}
	for source, want := range map[string]string{"{kind: connection, name: c, type: openai}": "only a flow has a graph", graph("Start>X"): `no node "X"`} {
		if _, faults := flow.Mermaid(parse(t, source)[0], limits.Default()); faults == nil || !strings.Contains(faults.Err().Error(), want) {
			t.Errorf("got %v, want %s", faults.Err(), want)
		}
	}
}
