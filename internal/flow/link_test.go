package flow_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/limits"
)

// named is a chain as a further document of a file.
func named(name string, nodes ...string) string {
	return "---\n" + strings.Replace(chain(nodes...), "name: t", "name: "+name, 1)
}

func calls(name, child string) string { return "{name: " + name + ", subflow: {flow: " + child + "}}" }

func TestLinkFaults(t *testing.T) {
	verdicts{
		"unknown":    {chain(calls("N", "‸chlid")) + named("child"), `node "N": no flow "chlid" in this file or in the registry; did you mean "child"?`},
		"revision":   {chain(calls("N", "‸child@3")) + named("child"), `node "N": no flow "child@3" in this file or in the registry`},
		"connection": {one("http: {url: /a, connection: ‸t}"), `node "N": no connection "t" in this file or in the registry`},
		"itself":     {chain(calls("N", "‸t")), `node "N": flows may not call each other in a circle: "t" -> "t"`},
		"circle": {
			chain(calls("N", "‸u")) + named("u", calls("M", "‸t")),
			`node "N": flows may not call each other in a circle: "u" -> "t" -> "u"`,
			`node "M": flows may not call each other in a circle: "t" -> "u" -> "t"`,
		},
	}.run(t)
}

func TestTheFileComesBeforeTheRegistry(t *testing.T) {
	published := parse(t, named("child"))[0]
	published.Revision = 3
	var asked []string
	find := func(kind, ref string) (*flow.Document, error) {
		if asked = append(asked, kind+" "+ref); kind == flow.KindFlow {
			return published, nil
		}
		return nil, nil
	}
	root := parse(t, chain(calls("A", "child"), calls("B", "child@prod"), calls("C", "child"), "{name: M, model: {model: openai/x}}")+named("child"))[0]
	bundle, faults, err := flow.Link(root, find, limits.Default())
	if err := errors.Join(err, faults.Err()); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(asked, []string{"flow child@prod", "connection openai"}) || len(bundle.GetDocuments()) != 3 {
		t.Errorf("asked for %q, and bundled %d documents", asked, len(bundle.GetDocuments()))
	}
	unit, err := flow.Compile(bundle)
	if err != nil {
		t.Fatal(err)
	}
	child := func(name string) *flow.Unit { return node(unit.Flow, name).Links["flow"] }
	if child("A") != child("C") || child("A").Revision != 0 || child("B").Revision != 3 {
		t.Errorf("revisions %d, %d and %d", child("A").Revision, child("B").Revision, child("C").Revision)
	}
}

func TestAFailedLookUpIsNoFaultOfTheFile(t *testing.T) {
	down := errors.New("down")
	find := func(string, string) (*flow.Document, error) { return nil, down }
	bundle, faults, err := flow.Link(parse(t, chain(calls("A", "a"), calls("B", "b")))[0], find, limits.Default())
	if bundle != nil || len(faults) > 0 || !errors.Is(err, down) {
		t.Errorf("got %v, %v and %v", bundle, faults, err)
	}
}

func TestSubflowDepth(t *testing.T) {
	ladder := func(depth int) (text string) {
		for i := 1; i < depth; i++ {
			text += named(fmt.Sprint("f", i), calls("N", fmt.Sprint("f", i+1)))
		}
		return text + named(fmt.Sprint("f", depth))
	}
	const refusal = "deeper within one another than the limit of 16 (--max-subflow-depth)"
	compile(t, chain(calls("N", "f1"))+ladder(16))
	wantFaults(t, chain(calls("N", "f1"))+ladder(17), refusal)
	wantFaults(t, chain(calls("Short way", "f9"), calls("Long way", "f1"))+ladder(17), refusal)
}

func overriding(overrides string) string {
	return one("subflow: {flow: child, overrides: {"+overrides+"}}") + named("child", "{name: Ask, model: {prompt: a, messages: [{role: user, text: b}]}}")
}

func TestOverrideFaults(t *testing.T) {
	verdicts{
		"no tilde":  {overriding("‸Ask.prompt: x"), `node "N": the override "Ask.prompt": write it as "Node~field"`},
		"no node":   {overriding("‸Aks~prompt: x"), `node "N": the override "Aks~prompt": the flow "child" has no node "Aks"; did you mean "Ask"?`},
		"no field":  {overriding("‸Ask~promt: x"), `node "N": the override "Ask~promt": the node "Ask" has no field "promt"; did you mean "prompt"?`},
		"no entry":  {overriding("‸Ask~messages.1.text: x"), `node "N": the override "Ask~messages.1.text": messages has no entry "1"; its 1 are counted from 0`},
		"bad value": {overriding("Ask~max_tokens: ‸many"), `node "Ask": max_tokens takes a whole number up to 2147483647, not "many"`},
		"reference": {overriding("Ask~prompt: '‸{N.output}'"), `node "Ask": no node "N"`},
	}.run(t)
}

func TestOverridesChangeOnlyTheirOwnCall(t *testing.T) {
	source := strings.Replace(overriding("Ask~prompt: x, Ask~messages.0.text: y, Ask~max_retries: 2"), "  - {name: Done", "  - "+calls("Plain", "child")+"\n  - {name: Done", 1)
	f := compile(t, source)
	for caller, want := range map[string]string{"N": "x y 2", "Plain": "a b 0"} {
		ask := node(node(f, caller).Links["flow"].Flow, "Ask").Spec
		if got := fmt.Sprintf("%s %s %d", ask.GetModel().GetPrompt(), ask.GetModel().GetMessages()[0].GetText(), ask.GetMaxRetries()); got != want {
			t.Errorf("%s calls a child with %q, want %q", caller, got, want)
		}
	}
}
