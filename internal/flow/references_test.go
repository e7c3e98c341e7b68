package flow_test

import (
	"testing"

	"github.com/headrace-dev/headrace/internal/flow/expr"
)

func template(text string) string {
	return "{name: N, transform: {template: '" + text + "'}}"
}

func TestReferenceFaults(t *testing.T) {
	after := func(text string) string { return chain("{name: Search, model: {}}", reads("N", text)) }
	verdicts{
		"built in":     {after("{input.a.0} {current_output} {error} {session.x} {run.files.0.name} {N.loop_count} {Search.usage.total_tokens}")},
		"unknown node": {after("é ‸{Serach.response}"), `node "N": no node "Serach"; did you mean "Search"?`},
		"unknown key":  {after("‸{topic}"), `node "N": no key "topic"; a field of the input is {input.topic}, and \{ gives a literal brace`},
		"bare node":    {after("‸{Search}"), `node "N": "Search" is a node; name one of its keys, as in {Search.output}`},
		"run":          {after("‸{run.name}"), `node "N": run has no key "name"; choose from id, session_id, files, step_key`},
		"template":     {after("‸{{ input }}"), `node "N": "{{ input }}" is template syntax; this field takes single braces, as in {input}, and \{ for a literal brace`},
		"index":        {after("‸{input[0]}"), `node "N": "{input[0]}": write an index after a dot, as in results.0.text`},
		"key field":    {one("filter: {items: '‸{input} {error}', value: x}"), `node "N": "{input} {error}" is not one key, such as input.items or Search.results`},
		"structured":   {one("transform: {value: {a: [1, '', {b: ‸{inptu}}]}}"), `node "N": no key "inptu"; did you mean "input"?`},
		"header":       {one("http: {url: '{input}', headers: {A: '‸{inptu}'}}"), `node "N": no key "inptu"; did you mean "input"?`},
		"block text":   {chain("name: N\n    reply:\n      text: |\n        a\n\n        b ‸{inptu}"), `node "N": no key "inptu"; did you mean "input"?`},
		"locals":       {one("iteration: {mode: model, prompt: '{item.a} {index}'}")},
		"ambiguous":    {chain(pass("input"), reads("N", "‸{input.output}")), `node "N": input.output may mean the built-in key or the node "input"; rename the node`},
		"session":      {chain("{name: S, set: {values: {count: 1}}}", reads("N", "‸{session.cuont}")), `node "N": no node sets the session variable "cuont"; did you mean "count"?`},
	}.run(t)
}

func TestTemplateFaults(t *testing.T) {
	after := func(text string) string { return chain("{name: Summary node, model: {}}", template(text)) }
	verdicts{
		"underscores": {after("{% set a = Summary_node_response %}{{ a }}{{ run.id }}")},
		"unknown":     {after("{{ input }} {{ ‸inpu }}"), `node "N": no variable "inpu"; did you mean "input"?`},
		"dotted":      {after("{{ ‸Summary_node.response }}"), `node "N": no variable "Summary_node"; did you mean "Summary_node_response"?`},
		"second line": {chain("name: N\n    transform:\n      template: |\n        zip\n        {{ ‸zip }}"), `node "N": no variable "zip"`},
		"built-in":    {chain(pass("current"), template("{{ ‸current_output }}")), `node "N": current_output may mean the built-in key or the output of "current"; rename that node`},
		"two meanings": {
			chain(pass("a-b"), pass("a b"), template("{{ ‸a_b_output }}")),
			`node "N": a_b_output may mean the output of "a-b" or the output of "a b"; rename one of those nodes`,
		},
		"NFD field": {chain("{name: M, model: {output_fields: [{name: e\u0301}]}}", template("{{ M_é }}"))},
	}.run(t)
	wantFaults(t, after("{{ input }}{{ input | trunkate }}"), "f.yaml:5:60: ", "trunkate")
}

func TestWhoMayReadWhom(t *testing.T) {
	body := func(inside, after string) string {
		return graph("Start>L L:item>B B>L L:done>A A>Done", loop("L"), reads("B", inside), reads("A", after))
	}
	verdicts{
		"sibling":    {graph("Start>A Start>B A>Done", pass("A"), reads("B", "‸{A.output}")), `node "B": no path leads from "A" to "B", so reading its output would be a race; add an edge`},
		"later":      {chain(reads("A", "‸{Done.output}")), `node "A": no path leads from "Done" to "A", so reading its output would be a race; add an edge`},
		"itself":     {chain(reads("A", "‸{A.output}")), `node "A": a node can read its own output only in a cycle that leads back to it`},
		"last pass":  {graph("Start>A A>C C:true>A C:false>Done", reads("A", "{A.output} {C.output}"), fork("C"))},
		"loop":       {body("{L.item} {L.index} {Start.output}", "{L.results} {L.failures}")},
		"bare item":  {body("‸{item}", ""), `node "B": no key "item"; did you mean "L.item"?`},
		"too early":  {body("‸{L.results}", ""), `node "B": the results of the loop "L" can be read only after its port done`},
		"too late":   {body("", "‸{L.item}"), `node "A": the item of the loop "L" can be read only in its body`},
		"in a body":  {body("", "‸{B.output}"), `node "A": "B" is in the body of the loop "L", where each item has state of its own; read that loop's results`},
		"after done": {body("‸{A.output}", ""), `node "B": no path leads from "A" to "B", so reading its output would be a race; add an edge`},
	}.run(t)
}

func TestPathsAreCheckedAgainstSchemas(t *testing.T) {
	const input = "input_schema: {type: object, properties: {name: {type: string}, tags: {type: array}}}"
	answer := func(text string) string {
		return chain("{name: M, model: {output_fields: [{name: score, type: number}]}}", reads("N", text))
	}
	verdicts{
		"input":    {chain(reads("N", "{input.tags.0.a} ‸{input.namme}")) + input, `node "N": input has no field "namme" in its schema; did you mean "name"?`},
		"start":    {chain(reads("N", "‸{Start.output.namme}")) + input, `node "N": Start.output has no field "namme" in its schema; did you mean "name"?`},
		"template": {chain(template("{{ input.name.upper() }} {{ ‸input.namme }}")) + input, `node "N": input has no field "namme" in its schema; did you mean "name"?`},
		"answer":   {answer("{M.score} ‸{M.output.scroe}"), `node "N": M.output has no field "scroe" in its schema; did you mean "score"?`},
		"scalar":   {answer("‸{M.score.x}"), `node "N": M.score has the type number in its schema, so it has no field "x"`},
		"form": {
			chain("{name: A, approval: {form: {properties: {amount: {}}}}}", reads("N", "‸{A.data.amuont}")),
			`node "N": A.data has no field "amuont" in its schema; did you mean "amount"?`,
		},
	}.run(t)
}

func TestErrorMeansTheNearestHandler(t *testing.T) {
	f := compile(t, chain("{name: A, reply: {}, on_error: skip}", "{name: B, reply: {}, on_error: skip}", pass("C"), "{name: N, filter: {items: error, value: x}}"))
	slots := node(f, "N").Fields["items"].(*expr.Ref).Slots
	if len(slots) != 2 || slots[0].Node != node(f, "B").Slot || slots[1].Node != node(f, "A").Slot {
		t.Errorf("got %v", slots)
	}
}
