package rehearsal

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const kindRetrieve = "retrieve"

// Call implements engine.Stage. A stand-in comes first, then the recording, and then the effect itself if it may be made.
func (t *take) Call(s *engine.Step, name string, call *engine.Call, effect engine.Effect) (value.Value, error) {
	if s.Node.Kind == "set" {
		return effect(s.Context(), call)
	}
	made := &flowtest.Call{Step: s.ID() + "/" + name, Request: t.describe(s, name)}
	if given := t.standInFor(s); given != nil {
		return t.replay(s, given, call, effect)
	}
	if earlier := t.recorded.call(made.Step, s); earlier != nil {
		if earlier.At.File != nil && !flowtest.SameRequest(earlier.Request, made.Request) {
			t.outcome.Problems = append(t.outcome.Problems, flowtest.ProblemAt(earlier.At, "the request of %s differs:\n%s", made.Step, flowtest.Diff(earlier.Request, made.Request)))
		}
		kept := *earlier
		kept.Step, kept.Request, t.outcome.Calls = made.Step, made.Request, append(t.outcome.Calls, &kept)
		return t.replay(s, earlier, call, effect)
	}
	if !t.live && !t.staysInside(s, name) {
		return nil, t.missing(s, made)
	}
	if s.Node.Kind == "ingest" {
		t.Bases[baseOf(s)] = true
	}
	v, err := effect(s.Context(), call)
	var failure *flowtest.Failure
	if known, ok := errors.AsType[*engine.Failure](err); ok {
		failure = &flowtest.Failure{Reason: known.Reason, Message: known.Message}
	} else if err != nil {
		failure = &flowtest.Failure{Reason: cmp.Or(fault.Reason(err), "TIMEOUT"), Message: err.Error()}
	}
	if fault.Reason(err) == reasonOffline {
		return nil, t.missing(s, made)
	}
	kept := readable(s, v, failure)
	kept.Step, kept.Request, kept.Usage, t.outcome.Calls = made.Step, made.Request, call.Usage, append(t.outcome.Calls, kept)
	return v, err
}

// standInFor uses the next stand-in or verdict of the node, if it is one for this call.
func (t *take) standInFor(s *engine.Step) *flowtest.Call {
	if check, ok := s.Request().(*guardrailv1.CheckRequest); ok {
		if verdicts := t.turn.Verdicts.Of(pathOf(s)); verdicts != nil && !isLocal(check) {
			if blocked, _, ok := verdicts.Take(); ok {
				return &flowtest.Call{Result: value.NewObject(2).Set("blocked", blocked).Set("check", "stand_in")}
			}
		}
		return nil
	}
	script := t.turn.StandIns.Of(pathOf(s))
	next, at, ok := script.Peek()
	given := &flowtest.Call{At: at, Reply: next.Reply, Failure: next.Failure, Usage: next.Usage}
	switch {
	case ok && asksModel(s) && (next.Reply != nil || next.Failure != nil):
	case ok && s.Node.Kind == kindRetrieve && next.Output != nil:
		given.Result = passages(*next.Output)
	default:
		return nil
	}
	script.Take()
	return given
}

func (t *take) replay(s *engine.Step, given *flowtest.Call, call *engine.Call, effect engine.Effect) (value.Value, error) {
	switch call.Usage = given.Usage; {
	case given.Unfinished:
		return nil, engine.ErrSuspended // This lets the branch run that ended the run.
	case given.Failure != nil:
		return nil, &engine.Failure{Reason: given.Failure.Reason, Message: given.Failure.Message}
	case asksModel(s) != (given.Reply != nil):
		return nil, t.halt(s, given.At, "this is not the kind of call that %q makes now; record the run again", pathOf(s))
	case given.Reply == nil:
		return unlabelled(s, given.Result), nil
	}
	// The effect reads the reply, so schemas, tool calls and limits are dealt with as in a real run.
	t.reply = given
	defer func() { t.reply = nil }()
	return effect(s.Context(), call)
}

// missing halts the run, and says what the test lacks.
func (t *take) missing(s *engine.Step, call *flowtest.Call) error {
	path, section, example, at := pathOf(s), "stand_ins", "{output: VALUE}", t.turn.At
	_, checks := s.Request().(*guardrailv1.CheckRequest)
	switch {
	case checks:
		section, example = "verdicts", "pass"
	case asksModel(s):
		example = "{reply: TEXT}"
	case s.Node.Kind == kindRetrieve:
		example = "{output: [PASSAGE, ...]}"
	case s.Node.Kind == "mcp" && !s.Has("tool"):
		example = "{output: [{name: TOOL, input_schema: {type: object}}]}"
	case s.Node.Kind == "confidence_score":
		example = "{port: above, keys: {score: 0.9}}"
	}
	fix := fmt.Sprintf("has no stand-in. Add this, or allow the call with --live:\n  %s:\n    %s: %s", section, flowtest.Key(path), example)
	if script := t.turn.StandIns.Of(path); script != nil && !checks {
		at, fix = script.At, "its stand-ins have none left for that. Add to the list:\n  - "+example
	} else if t.turn.Recorded != nil {
		fix = fmt.Sprintf("the recording has no call %s. Record the run again, make the call with --live --update, or add:\n  %s:\n    %s: %s", call.Step, section, flowtest.Key(path), example)
	}
	if call.Request != "" {
		fix += "\nThe request:\n  " + strings.ReplaceAll(fault.Clip(call.Request, 1000), "\n", "\n  ")
	}
	return t.halt(s, at, "%q (%s) would reach the outside, and %s", path, s.Node.Kind, fix)
}
