package engine_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// flowOf writes a flow from nodes, one to a line, and edges such as "A>B C.true>D". Start and Out are given.
func flowOf(nodes, edges string) string {
	source := "name: t\nnodes:\n- {name: Start, start: {}}\n"
	for line := range strings.Lines(strings.TrimSpace(nodes)) {
		name, settings, _ := strings.Cut(strings.TrimSpace(line), " ")
		source += "- {name: " + name + ", " + settings + "}\n"
	}
	source += "- {name: Out, output: {}}\nedges:\n"
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		from, port, _ := strings.Cut(from, ".")
		source += "- {from: " + from + ", port: '" + port + "', to: " + to + "}\n"
	}
	return source
}

const child = "---\nname: child\nnodes: [{name: Start, start: {}}, "

// scripted fails the prompt "fail" always and "flaky" once, and echoes any other.
func scripted(prompt string, times int) (string, error) {
	if prompt == "fail" || prompt == "flaky" && times == 1 {
		return "lost ", fault.Refused("MODEL_ERROR", "refused")
	}
	return prompt, nil
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		name, flow, input string
		// want is the output as JSON, or a state and the start of "REASON: message".
		want, prompts string
	}{
		{name: "a back edge and an edge out in one pass conflict",
			flow: flowOf("H transform: {}\nA condition: {operator: is_not_empty}\nB condition: {operator: is_not_empty}", "Start>H H>A H>B A.true>H B.true>Out B.false>H"),
			want: `FAILED CYCLE_CONFLICT: in one pass of the cycle of "H", "A" led back while "B" led out to "Out"`},
		{name: "several back edges join, and a head may be its own source",
			flow: flowOf("H condition: {key: H.loop_count, operator: less_than, value: 2}\nA transform: {template: a}\nB transform: {template: b}", "Start>H H.true>A H.true>B B>H A>H H.false>Out"),
			want: `"b\n\na"`},
		{name: "an inner cycle counts afresh each time it is entered",
			flow: flowOf("O transform: {}\nI transform: {value: '{current_output}{O.loop_count}{I.loop_count} '}\nCi condition: {key: I.loop_count, value: 2}\nCo condition: {key: O.loop_count, value: 2}", "Start>O O>I I>Ci Ci.false>I Ci.true>Co Co.false>O Co.true>Out"),
			want: `"x11 12 21 22 "`},
		{name: "a loop can head a cycle, and its items are no passes",
			flow: flowOf("L loop: {}\nT transform: {value: '{L.item}!'}\nC condition: {key: L.loop_count, value: 2}", "Start>L L.item>T T>L L.done>C C.false>L C.true>Out") + "max_passes: 2\n", input: `["a","b","c"]`,
			want: `["a!!","b!!","c!!"]`},
		{name: "if_else says that it was capped",
			flow: flowOf("A if_else: {match_text: X, max_iterations: 3}\nT transform: {value: ['{A.capped}', '{A.loop_count}']}", "Start>A A.true>A A.false>T T>Out"),
			want: `[true,3]`},
		{name: "no output names the port",
			flow: flowOf("C condition: {value: y}", "Start>C C.true>Out"),
			want: `STOPPED NO_OUTPUT: no output was reached: "C" took its port "false", which has no edge`},
		{name: "a failure cancels its siblings",
			flow: flowOf("Slow model: {prompt: hang}\nAsk approval: {}\nBad model: {prompt: fail}", "Start>Slow Start>Ask Start>Bad Slow>Out Ask>Out Bad>Out"),
			want: "FAILED MODEL_ERROR: refused"},
		{name: "skip takes the safe port, and error is the nearest",
			flow: flowOf("M model: {prompt: fail}, on_error: skip\nC condition: {operator: less_than, value: 1}, on_error: skip\nT transform: {value: ['{error}', '{M.error}', '{M.response}', '{current_output}']}", "Start>M M>C C.false>T T>Out"),
			want: `["\"x\" is not a number","refused",null,"x"]`},
		{name: "a router without a default cannot skip",
			flow: flowOf("R router: {routes: [{name: a, value: a}]}, on_error: skip", "Start>R R.a>Out"),
			want: "FAILED NO_ROUTE"},
		{name: "an error clears when its node succeeds",
			flow: flowOf("M model: {prompt: flaky}, on_error: branch\nT transform: {value: ['{error}', '{M.loop_count}']}", "Start>M M.error>M M>T T>Out"),
			want: `[null,2]`},
		{name: "a default object fills the keys that it names",
			flow: flowOf("M model: {prompt: fail, output_fields: [{name: score}]}, on_error: default, default_value: {score: 0}\nT transform: {value: ['{M.score}', '{M.response}']}", "Start>M M>T T>Out"),
			want: `[0,{"score":0}]`},
		{name: "each attempt has its own timeout",
			flow: flowOf("M model: {prompt: hang}, timeout: 3s, max_retries: 1, retry_interval: 1h", "Start>M M>Out"),
			want: "FAILED TIMEOUT", prompts: "hang hang"},
		{name: "a timeout holds while the run is parked",
			flow: flowOf("A approval: {}, timeout: 2d", "Start>A A>Out"), want: "FAILED TIMEOUT"},
		{name: "an expiry rejects, and a stop is neither retried nor handled",
			flow: flowOf("A approval: {expires_after: 2d}, max_retries: 3, on_error: skip", "Start>A A>Out"), want: `STOPPED REJECTED: "A" expired`},
		{name: "an error output is not its own to handle",
			flow: flowOf("E output: {action: error, message: 'no {{ input }}'}, on_error: skip, max_retries: 2", "Start>E Start>Out"), want: "FAILED FLOW_ERROR: no x"},
		{name: "but a subflow can handle it",
			flow: flowOf("S subflow: {flow: child}, on_error: skip\nT transform: {value: '{error}'}", "Start>S S>T T>Out") + child + "{name: E, output: {action: error}}]", want: `"x"`},
		{name: "a subflow's retry keeps what succeeded",
			flow: flowOf("S subflow: {flow: child}, max_retries: 1", "Start>S S>Out") + child + "{name: A, model: {prompt: once}}, {name: B, model: {prompt: flaky}}, {name: O, output: {}}]",
			want: `"flaky"`, prompts: "once flaky flaky"},
		{name: "a child without output stops its parent",
			flow: flowOf("S subflow: {flow: child}, on_error: skip", "Start>S S>Out") + child + "{name: C, condition: {value: y}}, {name: O, output: {}}]", want: "STOPPED NO_OUTPUT"},
		{name: "a child's schema is checked",
			flow: flowOf("S subflow: {flow: child}", "Start>S S>Out") + child + "{name: O, output: {}}]\ninput_schema: {type: object}", want: "FAILED INVALID_INPUT"},
		{name: "an item that waits frees its place",
			flow: flowOf("L loop: {}\nM model: {}\nW wait: {duration: 1h}\nN model: {prompt: done}", "Start>L L.item>M M>W W>N N>L L.done>Out"), input: `["a","b"]`,
			want: `["done","done"]`, prompts: "a b done done"},
		{name: "a stopped item is listed",
			flow: flowOf("L loop: {on_item_error: continue}\nA approval: {expires_after: 1s}\nT transform: {value: ['{L.results}', '{L.failures.0.reason}', '{L.failures.0.index}']}", "Start>L L.item>A A>L L.done>T T>Out"),
			want: `[[],"REJECTED",0]`},
		{name: "a null result is a result",
			flow: flowOf("L loop: {}", "Start>L L.item>L L.done>Out"), input: `[null,1]`, want: `[null,1]`},
		{name: "an absent field in items fails",
			flow: flowOf("L loop: {items: input.rows}", "Start>L L.item>L L.done>Out"), input: `{"row":[1]}`, want: "FAILED MISSING_FIELD: items: the value has no input.rows"},
		{name: "null is no items",
			flow: flowOf("L loop: {items: input.rows}", "Start>L L.item>L L.done>Out"), input: `{"rows":null}`, want: `[]`},
		{name: "text may hold a list or lines that only look like one",
			flow: flowOf("A iteration: {items: input.0, separator: '|'}\nB iteration: {items: input.1, separator: '|'}", "Start>A Start>B A>Out B>Out"), input: `[" [1, \"b\"]", "\ufeff[a] 1\r\n \r[b] 2"]`,
			want: `"1|b\n\n[a] 1|[b] 2"`},
		{name: "a single object goes whole through a filter",
			flow: flowOf("F filter: {field: a.b, value: 1}", "Start>F F.true>Out"), input: `{"a":{"b":1}}`, want: `{"a":{"b":1}}`},
		{name: "parallel appends are all kept, without a session too",
			flow: flowOf("L loop: {concurrency: 8}\nS set: {mode: append, values: {seen: 1}}\nT transform: {value: '{session.seen}'}", "Start>L L.item>S L.done>T T>Out"), input: `[1,2,3,4]`, want: `[1,1,1,1]`},
		{name: "a value that doubles each pass meets its limit",
			flow:  flowOf("T transform: {value: ['{current_output}', '{current_output}', '{current_output}', '{current_output}']}\nC condition: {operator: is_empty}", "Start>T T>C C.false>T C.true>Out"),
			input: `"` + strings.Repeat("x", 5<<20) + `"`, want: "FAILED VALUE_TOO_LARGE"},
		{name: "a structured answer gets one repair",
			flow: flowOf("M model: {prompt: 'no', output_fields: [{name: a}]}", "Start>M M>Out"), want: "FAILED BAD_OUTPUT: the answer does not fit the schema: it holds no JSON"},
		{name: "the value that fits is found among others",
			flow: flowOf("M model: {output_fields: [{name: a, type: integer}]}", "Start>M M>Out"), input: `"<think>{\"a\":1}</think> See [1], {x} or {\"a\":\"no\"}: {\"a\":9007199254740993}"`, want: `{"a":9007199254740993}`},
		{name: "a model's route may be JSON, a word or a mention",
			flow:  flowOf("L loop: {}\nR router: {mode: model, routes: [{name: billing}, {name: tech}], default_route: other}\nT transform: {value: '{R.route}'}", "Start>L L.item>R R.billing>T R.tech>T R.other>T T>L L.done>Out"),
			input: `["{\"route\":\"tech\"}"," Billing.","I would say tech","billing or tech","technical"]`, want: `["tech","billing","tech","other","other"]`},
		{name: "the time is the zone's", flow: flowOf("N current_time: {time_zone: Asia/Tokyo}", "Start>N N>Out"), want: `"2000-01-01T09:00:00+09:00"`},
		{name: "the calculator gives a number", flow: flowOf("C calculator: {expression: '{input} * 3'}", "Start>C C>Out"), input: "0.1", want: "0.3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var input value.Value = "x"
			if c.input != "" {
				input, _ = value.Parse([]byte(c.input))
			}
			w := newWorld(t, c.flow, input)
			w.answer = scripted
			synctest.Test(t, func(t *testing.T) {
				outcome := w.finish()
				time.Sleep(time.Minute)
				got := string(value.FirstField(value.JSON(outcome.Outputs)))
				if outcome.State != executorv1.Run_SUCCEEDED {
					got = outcome.State.String() + " " + outcome.Error.GetReason() + ": " + outcome.Error.GetMessage()
				}
				if got != c.want && (outcome.Error == nil || !strings.HasPrefix(got, c.want)) {
					t.Errorf("got %s, want %s", got, c.want)
				}
				if prompts := strings.Join(w.prompts, " "); c.prompts != "" && prompts != c.prompts {
					t.Errorf("prompts %q, want %q", prompts, c.prompts)
				}
				open := 0
				for _, e := range w.history {
					if e.GetNodeStarted() != nil || e.GetWaitStarted() != nil {
						open++
					} else if e.GetWaitEnded() != nil || e.GetNodeEnded() != nil && e.GetNodeEnded().GetKind() == "" {
						open--
					}
				}
				if open != 0 {
					t.Errorf("%d steps or waits were left open", open)
				}
			})
		})
	}
}

func TestOnlyTextThatIsAnAnswerStreams(t *testing.T) {
	const model = "M model: {prompt: a b}"
	for name, c := range map[string]struct {
		flow    string
		streams bool
	}{
		"straight to an output":         {flowOf(model, "Start>M M>Out"), true},
		"through a merge of exclusives": {flowOf("C condition: {value: x}\n"+model+"\nT transform: {}\nJ merge: {}", "Start>C C.true>M C.false>T M>J T>J J>Out"), true},
		"beside its error branch":       {flowOf(model+", on_error: branch\nT transform: {template: sorry}", "Start>M M>Out M.error>T T>Out"), true},
		"out of a subflow":              {flowOf("S subflow: {flow: child}", "Start>S S>Out") + child + "{name: M, model: {prompt: a b}}, {name: O, output: {}}]", true},
		"into a real join":              {flowOf(model+"\nT transform: {}", "Start>M Start>T M>Out T>Out"), false},
		"into a template":               {flowOf(model+"\nT transform: {template: '{{ current_output }}'}", "Start>M M>T T>Out"), false},
		"before an approval":            {flowOf(model+"\nA approval: {}", "Start>M M>A A>Out"), false},
		"beside a later condition":      {flowOf(model+"\nC condition: {value: x}", "Start>M M>Out M>C"), false},
		"in a subflow before a gate":    {flowOf("S subflow: {flow: child}\nA approval: {}", "Start>S S>A A>Out") + child + "{name: M, model: {prompt: a b}}, {name: O, output: {}}]", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.flow, "x")
			synctest.Test(t, func(t *testing.T) {
				outcome := w.finish()
				time.Sleep(time.Minute)
				whole := 0
				for _, e := range w.history {
					if e.GetTextSent() != nil {
						whole++
					}
				}
				if live := strings.Join(w.live, "|"); c.streams && (live != "A |B" || whole != 0) || !c.streams && (live != "" || whole != outcome.Outputs.Len()) {
					t.Errorf("%q went live and %d answers whole", live, whole)
				}
			})
		})
	}
}

func TestAtMostOnceHoldsThroughASubflowAndItsRetries(t *testing.T) {
	w := newWorld(t, flowOf("S subflow: {flow: child}, at_most_once: true, max_retries: 2", "Start>S S>Out")+child+"{name: M, model: {}}, {name: O, output: {}}]", "x")
	w.crashAt = 2
	synctest.Test(t, func(t *testing.T) {
		outcome := w.finish()
		time.Sleep(time.Minute)
		if outcome.Error.GetReason() != "INTERRUPTED" || outcome.Error.GetStep() != "S/child/M" || len(w.prompts) != 1 {
			t.Errorf("%v after %d calls", outcome.Error, len(w.prompts))
		}
	})
}
