package flowtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/value"
)

// Judge returns every way in which a run is not what its turn says. None means that it has passed.
func (t *Turn) Judge(o *Outcome) []Problem {
	e := t.expect
	problems := slices.Concat(o.Problems, e.judgePath(o))
	if o.Halted {
		return problems
	}
	if wrong := t.judgeState(o); wrong != nil {
		return append(problems, wrong...) // All else would only follow from it.
	}
	values := o.values()
	for _, v := range e.values {
		if v.name == "cost" && o.Usage.GetCost() == 0 && slices.ContainsFunc(t.StandIns, hasFreeReply) || v.name == "tokens" && o.Usage == nil && slices.ContainsFunc(t.StandIns, hasFreeReply) {
			problems = append(problems, ProblemAt(v.at, "%s cannot be checked, since the replies have none; give them usage: {input_tokens: N, output_tokens: N, cost: DOLLARS}", v.name))
			continue
		}
		problems = append(problems, v.match(v.name, value.Field(values, v.name))...)
	}
	for _, n := range e.notRun {
		problems = append(problems, o.judgeServed(n, t.flow)...)
	}
	return slices.Concat(problems, e.judgeNodes(o), e.judgeTools(o), t.unused(o))
}

func hasFreeReply(s *Script[StandIn]) bool {
	return slices.ContainsFunc(s.Items, func(item StandIn) bool { return item.Reply != nil && item.Usage == nil })
}

func (t *Turn) judgeState(o *Outcome) []Problem {
	at, want := t.At, strings.ToLower(t.expect.state.Scalar())
	if want != "" {
		at = t.expect.state.Place
	} else if o.Error != nil && slices.Contains(namesOf(t.expect.values), "error") {
		return nil
	}
	if want = cmp.Or(want, "succeeded"); want == o.State {
		return nil
	}
	detail := ""
	if o.Error != nil {
		detail = "\n" + o.Error.GetReason() + ": " + o.Error.GetMessage()
	} else if len(o.Undecided) > 0 {
		detail = fmt.Sprintf("\n%q has no decision. Add:\n  decisions:\n    %s: approve", o.Undecided[0], Key(o.Undecided[0]))
	}
	return []Problem{ProblemAt(at, "the state is %s, not %s%s", o.State, want, detail)}
}

func (e expectation) judgePath(o *Outcome) []Problem {
	want, got := namesOf(e.steps), o.path()
	if o.Halted { // Only the part that has run can be compared.
		want = want[:min(len(want), len(got))]
	}
	if e.path == nil || slices.Equal(want, got) {
		return nil
	}
	return []Problem{ProblemAt(e.path.Place, "the path differs:\n%s", Diff(strings.Join(want, "\n"), strings.Join(got, "\n")))}
}

func (e expectation) judgeNodes(o *Outcome) (problems []Problem) {
	for _, n := range slices.Concat(e.ran, e.nodes) {
		if runs := o.runsOf(n.name); len(runs) == 0 {
			problems = append(problems, ProblemAt(n.at, "%q did not run; %s", n.name, o.describePath()))
		} else if n.match != nil {
			problems = append(problems, n.match(n.name, runs[len(runs)-1].Values.Clone().Set("runs", value.Int(len(runs))))...)
		}
	}
	for _, n := range e.notRun {
		if len(o.runsOf(n.name)) > 0 {
			problems = append(problems, ProblemAt(n.at, "%q ran; %s", n.name, o.describePath()))
		}
	}
	return problems
}

func (o *Outcome) describePath() string {
	const most = 30
	path := o.path()
	if len(path) > most {
		path = append(path[:most], "...")
	}
	return "the path was " + strings.Join(path, ", ")
}

func (e expectation) judgeTools(o *Outcome) (problems []Problem) {
	if e.toolCalls == nil {
		return nil
	}
	calls := slices.DeleteFunc(slices.Clone(o.Steps), func(s *Step) bool { return s.Arguments == nil })
	if !slices.EqualFunc(e.tools, calls, func(want named, got *Step) bool { return want.name == got.Name || want.name == got.Path }) {
		var made []string
		for _, call := range calls {
			made = append(made, call.Name+" "+shown(call.Arguments))
		}
		return []Problem{ProblemAt(e.toolCalls.Place, "other tools ran\nwant: %s\n got: %s", cmp.Or(strings.Join(namesOf(e.tools), ", "), "none"), cmp.Or(strings.Join(made, ", "), "none"))}
	}
	for i, want := range e.tools {
		if want.match != nil {
			problems = append(problems, want.match(want.name+".arguments", calls[i].Arguments)...)
		}
	}
	return problems
}

func (t *Turn) unused(o *Outcome) []Problem {
	why := func(ran string) func(string) string {
		return func(path string) string {
			if len(o.runsOf(path)) > 0 {
				return ran
			}
			return "it did not run, so remove this or change the input; " + o.describePath()
		}
	}
	problems := slices.Concat(
		t.StandIns.unused("stand-in", why("it asked no model, so give it an output instead of a reply")),
		t.Decisions.unused("decision", why("it asked for no approval; a tool's is named AGENT/TOOL")),
		t.Verdicts.unused("verdict", why("none of its checks needs the outside, so they ran for real")))
	var first tree.Place
	var missed []string
	for _, call := range t.Recorded {
		if !call.Used {
			first, missed = cmp.Or(first, call.At), append(missed, call.Step)
		}
	}
	if len(missed) > 0 {
		problems = append(problems, ProblemAt(first, "recorded calls were not made: %s", strings.Join(missed, ", ")))
	}
	return problems
}
