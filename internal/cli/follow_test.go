package cli

import (
	"context"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

type (
	events = []*executorv1.Event
	runs   = []*executorv1.Run
)

func piece(step, text string, answer, provisional bool) *executorv1.Event {
	return &executorv1.Event{Event: &executorv1.Event_Text{Text: &executorv1.Text{Step: step, Text: text, Answer: answer, Provisional: provisional}}}
}

func sure(text string) *executorv1.Event        { return piece("Draft", text, true, false) }
func provisional(text string) *executorv1.Event { return piece("Draft", text, true, true) }

func restart() *executorv1.Event {
	return &executorv1.Event{Event: &executorv1.Event_Restart{Restart: &executorv1.Text{Step: "Draft", Node: "Draft"}}}
}

func reply(text string) *executorv1.Event {
	return &executorv1.Event{Event: &executorv1.Event_Reply{Reply: &executorv1.Text{Text: text}}}
}

func waits() *executorv1.Event {
	return &executorv1.Event{Event: &executorv1.Event_Run{Run: &executorv1.Run{State: executorv1.Run_WAITING}}}
}

func approvalEvent(id string, state executorv1.Approval_State) *executorv1.Event {
	return &executorv1.Event{Event: &executorv1.Event_Approval{Approval: &executorv1.Approval{Id: id, State: state}}}
}

func asks(id string) *executorv1.Event    { return approvalEvent(id, executorv1.Approval_PENDING) }
func decided(id string) *executorv1.Event { return approvalEvent(id, executorv1.Approval_APPROVED) }

func waitingFor(id, form string) *executorv1.Run {
	return &executorv1.Run{Id: "r1", State: executorv1.Run_WAITING, Approvals: []*executorv1.Approval{{Id: id, Node: "Check", Message: "Send?", FormJson: form}}}
}

func TestAnswerInAPipe(t *testing.T) {
	failed := &executorv1.Run{Id: "r1", State: executorv1.Run_FAILED}
	for name, c := range map[string]struct {
		events events
		run    *executorv1.Run
		stdout string
		code   int
	}{
		"whole":                        {nil, succeeded("ab"), "ab\n", 0},
		"ends its own line":            {events{sure("ab\n")}, succeeded("ab\n"), "ab\n", 0},
		"streamed once":                {events{sure("a"), sure("b")}, succeeded("ab"), "ab\n", 0},
		"streamed before the end":      {events{sure("a")}, failed, "a", exitFailed},
		"resumed":                      {events{sure("a"), nil, sure("b"), nil, sure("c")}, succeeded("abc"), "abc\n", 0},
		"provisional text is held":     {events{provisional("x"), restart(), provisional("ab")}, succeeded("ab"), "ab\n", 0},
		"another output's text":        {events{piece("Other", "x", false, false), sure("ab")}, succeeded("ab"), "ab\n", 0},
		"known to be the answer later": {events{piece("Draft", "a", false, false), sure("b")}, failed, "ab", exitFailed},
		"restart with the same start":  {events{sure("a"), restart(), sure("a"), sure("b")}, succeeded("ab"), "ab\n", 0},
		"restart with other text":      {events{sure("x"), restart(), sure("ab")}, succeeded("ab"), "x", exitFailed},
		"control characters are kept":  {nil, succeeded("\x1b[2J\r\n"), "\x1b[2J\r\n", 0},
		"an object keeps its digits":   {nil, &executorv1.Run{State: executorv1.Run_SUCCEEDED, OutputJson: `{"b":9007199254740993,"a":1.0}`}, `{"a":1.0,"b":9007199254740993}` + "\n", 0},
		"stopped":                      {nil, &executorv1.Run{State: executorv1.Run_STOPPED}, "", exitStopped},
	} {
		t.Run(name, func(t *testing.T) {
			sh := (&standIn{events: c.events, states: runs{c.run}}).serve(t)
			same(t, sh.run(c.code, "run", "f").stdout, c.stdout)
		})
	}
}

func TestTerminalIsToldOfARestart(t *testing.T) {
	sh := (&standIn{events: events{provisional("x"), restart(), provisional("a"), provisional("b")}, states: runs{succeeded("ab")}}).serve(t)
	sh.terminal = true
	got := sh.run(0, "run", "f")
	same(t, got.stdout, "x\nab\n")
	contains(t, got.stderr, "the text above is void")
}

func TestRunsCannotCommandATerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b2J\r\u202e"
	step := &executorv1.Event{Event: &executorv1.Event_Step{Step: &executorv1.Step{Id: hostile, State: executorv1.Step_RUNNING}}}
	for _, args := range [][]string{{"run", "f"}, {"run", "f", "--json"}, {"runs", "watch", "r1"}, {"runs", "watch", "r1", "--json"}} {
		sh := (&standIn{events: events{step, reply(hostile), sure(hostile)}, states: runs{succeeded(hostile)}}).serve(t)
		sh.terminal = true
		got := sh.run(0, args...)
		shown := strings.NewReplacer(eraseLine, "", wrapOff, "", wrapOn, "").Replace(got.stdout + got.stderr)
		contains(t, got.stdout, "title")
		if strings.ContainsAny(shown, "\x1b\a\u009b\r\u202e") {
			t.Errorf("%q showed %q", args, shown)
		}
	}
}

func TestTimers(t *testing.T) {
	dueIn := func(d time.Duration) runs {
		return runs{{Id: "r1", State: executorv1.Run_WAITING, WakeTime: timestamppb.New(time.Now().Add(d))}, succeeded("ab")}
	}
	same(t, (&standIn{events: events{waits()}, states: dueIn(time.Second)}).serve(t).run(0, "run", "f").stdout, "ab\n")
	contains(t, (&standIn{events: events{waits()}, states: dueIn(time.Hour)}).serve(t).run(exitWaiting, "run", "f").stderr, "headrace runs watch r1")
}

func TestApprovalWithoutATerminal(t *testing.T) {
	s := &standIn{events: events{asks("a1"), waits()}, states: runs{waitingFor("a1", "")}}
	sh := s.serve(t)
	sh.stdin = "yes\n\n"
	contains(t, sh.run(exitWaiting, "run", "f").stderr, "Check: Send?", "headrace approvals approve a1")
	same(t, len(s.decisions), 0)
}

func TestApprovalOnATerminal(t *testing.T) {
	const form = `{"type":"object","required":["amount"],"properties":{"amount":{"type":"number"},"why":{"type":"string"},
		"urgent":{"type":"boolean","default":false},"tier":{"enum":["gold",2]}}}`
	for name, c := range map[string]struct {
		form, typed string
		refusal     error
		decision    string
		code        int
	}{
		"yes":               {"", "\nmaybe\nY\nfine\n", nil, "a1|approved|fine|", 0},
		"no skips the form": {form, "n\n\n", nil, "a1|rejected||", 0},
		"form":              {form, "y\n\nten\n10.50\n007\n\n3\n2\n\n", nil, `a1|approved||{"amount":10.50,"why":"007","urgent":false,"tier":2}`, 0},
		"refused form":      {`{"type":"integer"}`, "y\n0\n\ny\n1\n\n", fault.Invalid("INVALID_DATA", "too small"), "a1|approved||1", 0},
		"decided elsewhere": {"", "y\n\n", fault.Refused("ALREADY_DECIDED", "too late"), "", 0},
		"later":             {"", "l\n", nil, "", exitWaiting},
		"end of input":      {"", "y\n", nil, "", exitWaiting},
	} {
		t.Run(name, func(t *testing.T) {
			s := &standIn{events: events{asks("a1"), waits(), decided("a1")}, states: runs{waitingFor("a1", c.form), succeeded("sent")}}
			if c.refusal != nil {
				s.refusals = []error{c.refusal}
			}
			sh := s.serve(t)
			sh.terminal, sh.stdin = true, c.typed
			sh.run(c.code, "run", "f")
			same(t, strings.Join(s.decisions, "\n"), c.decision)
		})
	}
}

func TestDecisionSkipsHistory(t *testing.T) {
	s := &standIn{
		events: events{reply("old"), asks("a1"), waits(), decided("a1"), reply("new"), asks("a2"), waits()},
		states: runs{waitingFor("a2", "")},
	}
	got := s.serve(t).run(exitWaiting, "approvals", "approve", "a1", "--wait")
	contains(t, got.stderr, "new\n", "approve a2")
	same(t, strings.Contains(got.stderr, "old"), false)
}

func TestCtrlC(t *testing.T) {
	for command, cancels := range map[string]bool{"run f": true, "runs watch r1": false, "approvals approve a1 --wait": false} {
		s := &standIn{states: runs{{Id: "r1"}}}
		ctx, interrupt := context.WithCancel(t.Context())
		s.atEnd = interrupt
		sh := s.serve(t)
		sh.ctx = ctx
		sh.run(exitInterrupted, strings.Fields(command)...)
		same(t, s.cancelled, cancels)
	}
}
