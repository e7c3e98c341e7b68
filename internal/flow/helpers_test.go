package flow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
)

func nothing(string, string) (*flow.Document, error) { return nil, nil }

// check validates every document of a file, and returns the first one's bundle.
func check(source string) (*flowv1.Bundle, flow.Faults) {
	return checkWithin(source, limits.Default())
}

func checkWithin(source string, lim limits.Limits) (*flowv1.Bundle, flow.Faults) {
	documents, faults := flow.Parse(&flowv1.Source{Filename: "f.yaml", Text: source}, lim)
	var first *flowv1.Bundle
	for i, d := range documents {
		bundle, found, _ := flow.Link(d, nothing, lim)
		if faults = append(faults, found...); i == 0 {
			first = bundle
		}
	}
	return first, faults.Sorted()
}

func parse(t testing.TB, source string) []*flow.Document {
	t.Helper()
	documents, faults := flow.Parse(&flowv1.Source{Filename: "f.yaml", Text: source}, limits.Default())
	if len(faults) > 0 {
		t.Fatal(faults.Err())
	}
	return documents
}

func compileUnit(t testing.TB, source string) *flow.Unit {
	t.Helper()
	bundle, faults := check(source)
	if len(faults) > 0 {
		t.Fatal(faults.Err())
	}
	unit, err := flow.Compile(bundle)
	if err != nil {
		t.Fatal(err)
	}
	return unit
}

func compile(t testing.TB, source string) *flow.Flow {
	t.Helper()
	return compileUnit(t, source).Flow
}

func node(f *flow.Flow, name string) *flow.Node {
	return f.Nodes[slices.IndexFunc(f.Nodes, func(n *flow.Node) bool { return n.Name == name })]
}

func wantFaults(t *testing.T, source string, words ...string) {
	t.Helper()
	_, faults := check(source)
	if len(faults) == 0 {
		t.Fatalf("no fault; want %q", words)
	}
	for _, word := range words {
		if !strings.Contains(faults.Err().Error(), word) {
			t.Errorf("no %q in:\n%v", word, faults.Err())
		}
	}
}

// verdicts holds, by name, a source and then the message of each of its faults, in order.
// A ‸ stands before the place of each. A source without one is valid.
type verdicts map[string][]string

func (v verdicts) run(t *testing.T) {
	for name, c := range v {
		t.Run(name, func(t *testing.T) {
			pieces := strings.Split(c[0], "‸")
			if len(pieces) != len(c) {
				t.Fatalf("%d marks for %d messages", len(pieces)-1, len(c)-1)
			}
			source := strings.Join(pieces, "")
			if len(c) == 1 {
				compileUnit(t, source)
				return
			}
			var want, got []string
			for i, message := range c[1:] {
				lines := strings.Split(strings.Join(pieces[:i+1], ""), "\n")
				want = append(want, fmt.Sprintf("f.yaml:%d:%d: %s", len(lines), utf8.RuneCountInString(lines[len(lines)-1])+1, message))
			}
			_, faults := check(source)
			for _, f := range faults {
				got = append(got, flow.Faults{f}.Err().Error())
			}
			if !slices.Equal(got, want) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

// chain is a flow without edges in which the given nodes stand between Start and Done. The first is on line 4.
func chain(nodes ...string) string {
	text := "name: t\nnodes:\n  - {name: Start, start: {}}\n"
	for _, n := range nodes {
		text += "  - " + n + "\n"
	}
	return text + "  - {name: Done, output: {}}\n"
}

// one is a chain whose only other node, N, has the given fields.
func one(fields string) string { return chain("{name: N, " + fields + "}") }

// graph is a chain with edges, each written FROM>TO or FROM:PORT>TO. A ‸ before an edge marks the edge itself.
func graph(edges string, nodes ...string) string {
	text := chain(nodes...) + "edges:\n"
	for _, edge := range strings.Fields(edges) {
		text += "  - "
		if rest, marked := strings.CutPrefix(edge, "‸"); marked {
			text, edge = text+"‸", rest
		}
		from, to, _ := strings.Cut(edge, ">")
		text += "{from: " + strings.Replace(from, ":", ", port: ", 1) + ", to: " + to + "}\n"
	}
	return text
}

func pass(name string) string { return "{name: " + name + ", transform: {}}" }
func fork(name string) string { return "{name: " + name + ", condition: {operator: is_true}}" }
func loop(name string) string { return "{name: " + name + ", loop: {}}" }

// reads is a node whose text field holds text.
func reads(name, text string) string { return "{name: " + name + ", reply: {text: '" + text + "'}}" }
