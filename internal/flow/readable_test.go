package flow_test

import (
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
)

func TestReadableKeys(t *testing.T) {
	const nodes = `
name: t
nodes:
  - {name: S, start: {}}
  - {name: My draft, transform: {}}
  - {name: Beside, transform: {}}
  - {name: Each, loop: {}}
  - {name: Inner, transform: {template: "{{ nope }}"}}
  - {name: O, output: {}}
edges:
  - {from: S, to: My draft}
  - {from: S, to: Beside}
  - {from: My draft, to: Each}
  - {from: Each, port: item, to: Inner}
  - {from: Inner, to: Each}
  - {from: Each, port: done, to: O}
`
	for name, c := range map[string]struct{ more, reader, has, lacks string }{
		"in a body":      {"", "Inner", "{My draft.output}={{ My_draft_output }}|{Each.item}=|{input}=", "Beside.|Each.results|Inner.|O."},
		"after the loop": {"", "O", "{Each.results}=|{S.output}=", "Each.item|Inner.|Beside.|{error}"},
		"miswired":       {"  - {from: Beside, to: Nowhere}", "My draft", "{S.output}=", "Beside.|Each.|My draft."},
	} {
		keys, err := flow.Readable(parse(t, nodes+c.more)[0], []string{c.reader, "Absent"}, nothing, limits.Default())
		if err != nil || len(keys) != 1 {
			t.Fatalf("%s: got %v, %v", name, keys, err)
		}
		got := ""
		for _, key := range keys[c.reader] {
			got += key.Text + "=" + key.Template + " "
		}
		for list, want := range map[string]bool{c.has: true, c.lacks: false} {
			for part := range strings.SplitSeq(list, "|") {
				if strings.Contains(got, part) != want {
					t.Errorf("%s: %q should be there: %v; got %s", name, part, want, got)
				}
			}
		}
	}
}

func TestAFaultNamesItsNodeAndField(t *testing.T) {
	_, faults := check(one(`agent: {tools: [{http: {url: "https://example.com/{nope}"}}]}`))
	if len(faults) != 1 || faults[0].GetDocument() != "flow/t" || faults[0].GetNode() != "N" || faults[0].GetPath() != "nodes.1.agent.tools.0.http.url" {
		t.Errorf("got %v", faults)
	}
}
