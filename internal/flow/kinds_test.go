package flow_test

import (
	"slices"
	"testing"
	"time"
)

func TestKindFaults(t *testing.T) {
	router := func(fields string) string { return graph("Start>N N:a>Done", "{name: N, router: {"+fields+"}}") }
	verdicts{
		"output prompt":   {graph("Start>Done Start>N", "{name: N, output: {prompt: ‸x}}"), `node "N": prompt counts only with action: response`},
		"output message":  {graph("Start>Done Start>N", "{name: N, output: {message: ‸x}}"), `node "N": message counts only with action: error`},
		"transform":       {one("transform: {template: a, value: ‸b}"), `node "N": value cannot stand together with template or parse_json`},
		"no value":        {one("condition: ‸{operator: contains}"), `node "N": the operator contains needs a value to compare with`},
		"empty value":     {one("condition: {value: ''}")},
		"no match_text":   {one("if_else: ‸{}"), `node "N": the operator equals needs a match_text to compare with`},
		"bad pattern":     {one("filter: {operator: regex, value: ‸'a('}"), "node \"N\": the pattern \"a(\" does not compile: missing closing ): `a(`"},
		"pattern by key":  {one("filter: {operator: regex, value: '{input}('}")},
		"bad number":      {one("condition: {operator: less_than, value: ‸ten}"), `node "N": "ten" is not a number`},
		"clauses":         {one("condition: {any: [{key: input, value: a}, {all: [{operator: is_null}]}]}")},
		"all and any":     {one("condition: {all: [{value: a}], any: ‸[{value: b}]}"), `node "N": all and any cannot stand together; make one a clause of the other`},
		"value and all":   {one("condition: {value: a, all: ‸[{value: b}]}"), `node "N": all cannot stand together with operator, value or ignore_case; give those to its clauses`},
		"clause's value":  {router("routes: [{name: a, all: [{any: [{operator: less_or_equal, value: ‸x}]}]}]"), `node "N": "x" is not a number`},
		"clause's key":    {one("filter: {all: [{key: ‸input, value: a}]}"), `node "N": a filter tests its items, so its clauses take field, not key`},
		"clause's field":  {one("condition: {all: [{field: ‸a, value: a}]}"), `node "N": field counts only in a filter; name the value with key`},
		"instructions":    {router("instructions: ‸x, routes: [{name: a, value: x}]"), `node "N": instructions counts only with mode: model`},
		"form and body":   {one("http: {url: '{input}', body: b, form: ‸{a: 1}}"), `node "N": form cannot stand together with json or body; keep one`},
		"multipart":       {one("http: {url: '{input}', multipart: ‸true}"), `node "N": multipart counts only with form`},
		"route twice":     {router("routes: [{name: a, value: x}, {name: ‸a, value: y}]"), `node "N": two routes are called "a"`},
		"route's value":   {router("routes: [‸{name: a}]"), `node "N": the operator equals needs a value to compare with`},
		"routes by model": {router("mode: model, routes: [{name: a}]")},
		"router's model":  {router("model: ‸a/b, routes: [{name: a, value: x}]"), `node "N": model counts only with mode: model`},
		"merge mode":      {one("merge: {template: ‸x}"), `node "N": template counts only with mode: template`},
		"merge template":  {one("merge: {mode: ‸template}"), `node "N": mode: template needs a template`},
		"iteration":       {one("iteration: {prompt: ‸x}"), `node "N": prompt counts only with mode: model`},
		"model":           {one("model: {model: ‸gpt-4o}"), `node "N": the model "gpt-4o" is not CONNECTION/MODEL_ID, as in openai/gpt-4o-mini, and no model in this file or in the registry has that name`},
		"model's slashes": {one("model: {model: local/meta/llama}")},
		"model by key":    {one("model: {model: ‸'{input}/x'}"), `node "N": "{input}" cannot be the name of a connection; this field takes no references`},
		"two answers":     {one("model: {output_fields: ‸[{name: a}], output_schema: {}}"), `node "N": output_fields and output_schema cannot stand together; keep one`},
		"field twice":     {one("model: {output_fields: [{name: a}, ‸{name: a}]}"), `node "N": two output fields are called "a"`},
		"form":            {one("approval: {form: ‸{required: a}}"), `node "N": form is not a JSON Schema: required: got string, want array`},
		"variable":        {one("set: {values: ‸{session.a: 1}}"), `node "N": "session.a" cannot be the name of a variable; write NAME, without dots or braces, to set session.NAME`},
		"two bodies":      {one("http: {url: '{input}', json: 1, body: ‸b}"), `node "N": json and body cannot stand together; keep one`},
		"relative url":    {one("http: {url: ‸'{input}/a'}"), `node "N": the url "{input}/a" must start with http:// or https://, be exactly one reference, or be a path under a connection`},
		"time zone":       {one("current_time: {time_zone: ‸Local}"), `node "N": no time zone "Local"; use an IANA name such as Europe/Oslo`},
	}.run(t)
}

func TestErrorSettingFaults(t *testing.T) {
	verdicts{
		"on the start":   {"name: t\nnodes: [{name: S, start: {}, timeout: ‸1s}, {name: D, output: {}}]", `node "S": a start cannot fail, so it takes no timeout`},
		"no error edge":  {one("reply: {}, on_error: ‸branch"), `node "N": on_error: branch needs an edge from the port "error"`},
		"no error port":  {graph("Start>A A:‸error>Done", pass("A")), `"A" has the port "error" only under on_error: branch`},
		"unused default": {one("reply: {}, default_value: ‸x"), `node "N": default_value counts only with on_error: default`},
		"default's keys": {chain("{name: A, reply: {}, on_error: default, default_value: {score: 0}}", reads("B", "{A.score}"))},
		"skipped loop": {
			graph("Start>L L:item>B L:done>Done", "{name: L, loop: {}, on_error: ‸skip}", pass("B")),
			`node "L": a loop refuses on_error: skip, which would pass on its items as results; use on_item_error: continue, or default or branch`,
		},
		"route called error": {
			graph("Start>R R:error>Done", "{name: R, router: {routes: [{name: error, value: x}]}, on_error: ‸branch}"),
			`node "R": on_error: branch adds the port "error", which is the name of a route already`,
		},
	}.run(t)
}

func TestDefaultsFillOnlyWhatWasLeftOut(t *testing.T) {
	f := compile(t, chain("{name: A, iteration: {}}", "{name: B, iteration: {separator: '', concurrency: 1}, retry_interval: 0}"))
	a, b := node(f, "A").Spec, node(f, "B").Spec
	if a.GetIteration().GetSeparator() != "\n" || a.GetIteration().GetConcurrency() != 4 || a.GetRetryInterval().AsDuration() != time.Second || f.MaxPasses != 100 {
		t.Errorf("A is %v", a)
	}
	if b.GetIteration().GetSeparator() != "" || b.GetIteration().GetConcurrency() != 1 || b.GetRetryInterval().AsDuration() != 0 {
		t.Errorf("B is %v", b)
	}
}

func TestPorts(t *testing.T) {
	f := compile(t, graph("Start>C C>A A>R R:other>Done R:error>Done", fork("C"), "{name: A, approval: {}}",
		"{name: R, router: {routes: [{name: a, value: x}], default_route: other}, on_error: branch}"))
	for name, want := range map[string][]string{"C": {"true", "false", "false"}, "A": {"approve", "reject", "reject"}, "R": {"a", "other", "error", "other"}} {
		if n := node(f, name); !slices.Equal(append(slices.Clone(n.Ports), n.SafePort), want) {
			t.Errorf("%s has the ports %q and the safe port %q", name, n.Ports, n.SafePort)
		}
	}
	if got := node(f, "C").Out[0].Port; got != "true" {
		t.Errorf("an edge without a port leaves by %q", got)
	}
}

func TestWhichAnswersStream(t *testing.T) {
	const model = "{name: M, model: {}}"
	for source, want := range map[string]int{
		chain(model):            1,
		chain(model, pass("T")): 1,
		graph("Start>C C:true>M C:false>J M>J J>Done", fork("C"), model, "{name: J, merge: {}}"): 1,
		graph("Start>M M>Done M>Also", model, "{name: Also, output: {}}"):                        2,
		chain(model, "{name: T, transform: {template: x}}"):                                      0,
		chain(model, "{name: A, approval: {}}"):                                                  0,
		chain("{name: M, model: {output_fields: [{name: a}]}}"):                                  0,
		graph("Start>M M>Done M>C", model, fork("C")):                                            0,
	} {
		if got := len(node(compile(t, source), "M").Relays); got != want {
			t.Errorf("%d paths, want %d, in:\n%s", got, want, source)
		}
	}
}
