package flow_test

import (
	"slices"
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
)

func TestDocumentFaults(t *testing.T) {
	verdicts{
		"empty":          {"‸# nothing\n", "the file is empty; a flow needs a name and nodes"},
		"a list":         {"‸- a\n", "a document is a mapping with a name and nodes, not a list"},
		"unknown kind":   {"name: t\nkind: ‸flwo\n", `unknown kind of document "flwo"; did you mean "flow"?`},
		"no name":        {strings.Replace(chain(), "name: t\n", "‸", 1), "name is missing or empty"},
		"bad name":       {strings.Replace(chain(), "name: t", "name: ‸a@b", 1), `the name "a@b" may hold only letters, digits, spaces, -, _ and .`},
		"defined twice":  {chain() + "---\n" + strings.Replace(chain(), "name: t", "name: ‸t", 1), `the flow "t" is already defined on line 1`},
		"two kinds":      {chain() + "---\n{kind: connection, name: t, type: openai}"},
		"repeated key":   {chain() + "‸name: u\n", `"name" is given twice; the first is on line 1`},
		"no passes":      {chain() + "max_passes: ‸0\n", `max_passes is "0", but must be greater than or equal to 1`},
		"no start":       {"name: t\nnodes: ‸[{name: D, output: {}}]", "the flow has no start; add {name: Start, start: {}}"},
		"no output":      {"name: t\nnodes: ‸[{name: S, start: {}}]", "the flow has no output; add {name: Done, output: {}}"},
		"second start":   {graph("Start>Done", "‸{name: S, start: {}}"), `node "S": a flow has one start, and "Start" is that already`},
		"nodes as a map": {"name: t\nnodes: ‸{a: 1}\nedges: [{from: A, to: B}]", `nodes takes a list, with "- " before each entry, not a mapping`},
		"bad schema":     {chain() + "input_schema: ‸{required: 1}", "input_schema is not a JSON Schema: required: got number, want array"},
		"no base_url":    {"‸{kind: connection, name: c, type: http}", `a connection of type "http" needs a base_url`},
		"bad header":     {"{kind: connection, name: c, type: openai, headers: {a b: ‸c}}", `"a b" cannot be the name of a header`},
	}.run(t)
}

func TestFieldFaults(t *testing.T) {
	verdicts{
		"unknown":        {one("model: {‸promt: hi}"), `node "N": unknown field "promt"; did you mean "prompt"?`},
		"capital":        {one("model: {‸Prompt: hi}"), `node "N": unknown field "Prompt"; did you mean "prompt"?`},
		"belongs inside": {one("http: {}, ‸url: 'https://a.example'"), `node "N": unknown field "url"; it belongs inside http`},
		"belongs beside": {one("model: {‸timeout: 1s}"), `node "N": unknown field "timeout"; it belongs beside model, not inside`},
		"two kinds":      {one("reply: {}, ‸model: {}"), `node "N": reply and model cannot stand together; keep one`},
		"no kind":        {chain("‸{name: N}"), `node "N": it has no kind, such as model: {} or transform: {}`},
		"not a mapping":  {one("model: ‸hi"), `node "N": model takes a mapping, not "hi"`},
		"not text":       {one("model: {prompt: ‸[a]}"), `node "N": prompt takes text, not a list; text that starts with { or [ needs quotes`},
		"not a truth":    {one("model: {}, at_most_once: ‸maybe"), `node "N": at_most_once takes true or false, not "maybe"`},
		"not whole":      {one("model: {max_tokens: ‸1.5}"), `node "N": max_tokens takes a whole number up to 2147483647, not "1.5"`},
		"decimal comma":  {one("model: {temperature: ‸'0,7'}"), `node "N": temperature takes a number such as 0.7, not "0,7"`},
		"out of range":   {one("model: {temperature: ‸3}"), `node "N": temperature is "3", but must be greater than or equal to 0 and less than or equal to 2`},
		"in a list":      {one("http: {url: '{input}', accept_status: [404, ‸99]}"), `node "N": accept_status is "99", but must be greater than or equal to 100 and less than or equal to 599`},
		"not a duration": {one("wait: {duration: ‸-1s}"), `node "N": duration takes a duration such as 500ms, 30s, 1h30m or 3d, of at most 100 years, not "-1s"`},
		"not an object":  {one("set: {values: ‸[1]}"), `node "N": values takes a mapping, not a list`},
		"bad choice":     {one("condition: {operator: ‸equal, value: a}"), `node "N": operator cannot be "equal"; did you mean "equals"?`},
		"far choice":     {one("set: {values: {a: 1}, mode: ‸add}"), `node "N": mode cannot be "add"; choose from replace, append`},
		"missing":        {one("subflow: ‸{}"), `node "N": flow is missing or empty`},
	}.run(t)
}

func TestNameFaults(t *testing.T) {
	verdicts{
		"any script": {chain(pass("注文 確認"), pass("Is it ok?"), reads("R", "{注文 確認.output} {Is it ok?.output}"))},
		"dot":        {chain(pass("‸a.b")), `node "a.b": a name may not hold '.'`},
		"tilde":      {chain(pass("‸a~b")), `node "a~b": a name may not hold '~'`},
		"brace":      {chain(pass("‸'{a}'")), `node "{a}": a name may not hold '{'`},
		"space":      {chain(pass("‸'a '")), `node "a ": a name may not begin or end with a space`},
		"twice":      {chain(pass("A"), pass("‸A")), `node "A": this name is already used on line 4`},
		"twice, NFD": {chain(pass("é"), pass("‸e\u0301")), "node \"e\u0301\": this name is already used on line 4"},
		"collision":  {chain(pass("A B"), pass("‸A_B")), `node "A_B": templates would spell both this name and "A B" as A_B; rename one`},
	}.run(t)
}

func TestOneMistakeIsOneFault(t *testing.T) {
	routed := "Start>R R:a>Done"
	verdicts{
		"nodes":          {"name: t\n‸node: []\nedges: [{from: A, to: B}]", `unknown field "node"; did you mean "nodes"?`},
		"edges":          {chain(loop("L")) + "‸edge: []", `unknown field "edge"; did you mean "edges"?`},
		"an edge's end":  {chain() + "edges: [{from: Start, ‸too: Done}]", `unknown field "too"; did you mean "to"?`},
		"a node's name":  {graph("Start>A A>B B>Done", "{‸nam: A, reply: {}}", reads("B", "{A.output}")), `unknown field "nam"; did you mean "name"?`},
		"a kind":         {graph("Start>L L:item>B B>L L:done>Done", "{name: L, ‸lop: {}}", reads("B", "{L.item}")), `node "L": unknown field "lop"; did you mean "loop"?`},
		"required field": {one("http: {‸ulr: 'https://a.example'}"), `node "N": unknown field "ulr"; did you mean "url"?`},
		"connection":     {one("http: {url: /a, ‸connectn: c}"), `node "N": unknown field "connectn"; did you mean "connection"?`},
		"target":         {graph("Start>‸Drfat Draft>B B>Done", pass("Draft"), reads("B", "{Start.output}")), `edge: no node "Drfat"; did you mean "Draft"?`},
		"source":         {chain() + "edges: [{from: ‸Begin, to: Done}]", `edge: no node "Begin"`},
		"loop's port":    {graph("Start>L L:‸items>B B>L L:done>Done", loop("L"), reads("B", "{L.item}")), `"L" has no port "items"; did you mean "item"?`},
		"error port":     {graph("Start>A A:‸eror>Done", "{name: A, reply: {}, on_error: branch}"), `"A" has no port "eror"; did you mean "error"?`},
		"on_error":       {graph("Start>A A:error>Done", "{name: A, reply: {}, on_error: ‸brnch}"), `node "A": on_error cannot be "brnch"; did you mean "branch"?`},
		"mode":           {graph(routed, "{name: R, router: {mode: ‸modl, routes: [{name: a}]}}"), `node "R": mode cannot be "modl"; did you mean "model"?`},
		"routes":         {graph(routed, "{name: R, router: {‸route: []}}"), `node "R": unknown field "route"; did you mean "routes"?`},
		"output schema":  {chain("{name: M, model: {output_schema: ‸[a]}}", reads("B", "{M.a}")), `node "M": output_schema takes a mapping, not a list`},
		"bare braces":    {"name: t\nnodes:\n- {name: S, start: {}}\n- name: H\n  http:\n    url: ‸{{ input }}\n- {name: D, output: {}}", `a key must be text; text that starts with "{" needs quotes`},
		"cut-off part":   {graph("Start>Done A>B B>C", "‸"+pass("A"), pass("B"), pass("C")), `node "A": no path leads to it from "Start"`},
	}.run(t)
}

func TestAllFaultsShowAtOnce(t *testing.T) {
	verdicts{"one file": {
		graph("Start>A A>B B>‸Dnoe", "{name: A, model: {‸promt: x, temperature: ‸hot}}", reads("B", "‸{inptu} ‸{A.respons}"), "‸"+pass("Lost")) +
			"---\n{kind: connection, name: c, type: ‸htp}",
		`node "A": unknown field "promt"; did you mean "prompt"?`,
		`node "A": temperature takes a number such as 0.7, not "hot"`,
		`node "B": no key "inptu"; did you mean "input"?`,
		`node "B": "A" has no key "respons"; did you mean "response"?`,
		`node "Lost": no path leads to it from "Start"`,
		`edge: no node "Dnoe"; did you mean "Done"?`,
		`type cannot be "htp"; did you mean "http"?`,
	}}.run(t)
}

func TestADocumentsTextParsesAlone(t *testing.T) {
	documents := parse(t, "# first\n"+chain()+"description: Does little.\n---\n# second\nkind: connection\nname: c\ntype: openai\n")
	if got := documents[0].Description(); got != "Does little." {
		t.Errorf("description %q", got)
	}
	for _, d := range documents {
		if again := parse(t, d.Text); len(again) != 1 || again[0].Text != d.Text || again[0].Kind != d.Kind || d.Text[0] != '#' {
			t.Errorf("%q does not stand alone", d.Text)
		}
	}
}

func TestSecretVariablesAreListedOnce(t *testing.T) {
	source := "{kind: connection, name: a, secret_env: A}\n---\n{kind: connection, name: b, secret_env: B}\n---\n{kind: connection, name: c, secret_env: A}"
	if got := flow.SecretVariables(&flowv1.Source{Text: source}); !slices.Equal(got, []string{"A", "B"}) {
		t.Errorf("got %q", got)
	}
}
