package kinds

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/mask"
)

func (d *Deps) guardrail(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetGuardrail()
	message, err := s.Text("blocked_message")
	in, failed := inspectionOf(s)
	s.OnHandled(func(handled engine.Result) (engine.Result, *engine.Failure) {
		result, stop := block(s, verdict{check: "error", reason: "a check could not be made"}, in.subject, message)
		return amended(s, handled, result, stop)
	})
	if err = cmp.Or(err, failed); err != nil {
		return engine.Result{}, err
	}
	found, err := d.guardOf(s, "policies", spec.GetPolicies(), spec.GetModel()).check(s, "check", in)
	if err != nil {
		return engine.Result{}, err
	}
	if (found.blocked || found.masked) && s.AfterWriter() {
		s.Withhold()
	}
	result := engine.Result{Value: found.value, Port: "pass"}
	if found.blocked {
		var stop *engine.Failure
		if result, stop = block(s, found, in.subject, message); stop != nil {
			return engine.Result{}, stop
		}
	} else if found.masked {
		// Each item of a loop would otherwise record the whole input again.
		ofItem := s.Node.Graph.Loop != nil && !strings.Contains(spec.GetText(), "{input")
		s.MaskInput(in.subject, found.value, in.applyTo == toInput && !ofItem)
		result.Sources, result.SourcesReplaced = cite.Rewrite(s.Sources(), mask.Carry(in.subject, found.value)), true
	}
	if spec.GetSaveAs() != "" {
		err = s.SetVariables("save", value.NewObject(1).Set(spec.GetSaveAs(), result.Value), false)
	}
	return result, err
}

func inspectionOf(s *engine.Step) (in inspection, err error) {
	in.applyTo = strings.ToLower(s.Node.Spec.GetGuardrail().GetApplyTo())
	var (
		question value.Value
		failed   [4]error
	)
	if in.applyTo == toOutput {
		question = s.Input()
	}
	in.subject, failed[0] = s.Eval("text")
	in.context, failed[1] = s.Text("context")
	in.query, failed[2] = textOr(s, "query", question)
	if in.files, failed[3] = fileIDs(s); !s.Has("files") && in.applyTo == toInput && !s.AfterWriter() {
		in.files, failed[3] = idsOfFiles(s.Files())
	}
	return in, cmp.Or(cmp.Or(failed[:]...), s.CheckSize(in.subject))
}

// block applies block_action. A tool has no edges, and tells its model the port.
func block(s *engine.Step, found verdict, subject value.Value, message string) (engine.Result, *engine.Failure) {
	result := engine.Result{Value: message, Port: "block", Keys: value.NewObject(2).Set("guardrail_type", found.check).Set("guardrail_reason", found.why())}
	result.SourcesReplaced = true
	switch action := s.Node.Spec.GetGuardrail().GetBlockAction(); {
	case action == "stop" || !s.Node.Leads("block") && len(s.Place()) == 1:
		return result, found.stop(s, "the text", message)
	case action == "continue":
		result.Value, result.SourcesReplaced = subject, false
	}
	return result, nil
}

// amended makes a failure under on_error: skip or default a refusal like any other, so that skip does not pass on
// what was never checked. Only default_value takes the place of what the refusal passes on.
func amended(s *engine.Step, handled, refusal engine.Result, stop *engine.Failure) (engine.Result, *engine.Failure) {
	if handled.Port == flow.PortError {
		return handled, nil
	}
	if s.Node.Spec.GetOnError() == "default" {
		refusal.Value, refusal.Keys = handled.Value, refusal.Keys.Clone()
		for key, v := range handled.Keys.All() {
			refusal.Keys.Set(key, v)
		}
	}
	return refusal, stop
}

func (d *Deps) confidenceScore(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetConfidenceScore()
	request := &guardrailv1.ScoreRequest{Model: spec.GetModel(), Threshold: spec.ConfidenceThreshold, Pinned: pinnedFor(s, spec.GetModel())}
	if rule := spec.GetConfidenceScoringRule(); rule != "" {
		pinPolicy(s, request.GetPinned(), rule, s.Node.Links["confidence_scoring_rule"])
	}
	var failed [4]error
	below := engine.Result{Port: "below"}
	if spec.GetOutputField() == "message" {
		below.Value, failed[0] = s.Text("blocked_message")
	}
	s.OnHandled(func(handled engine.Result) (engine.Result, *engine.Failure) { return amended(s, handled, below, nil) })
	request.Text, failed[1] = s.Text("generated_output")
	request.Context, failed[2] = s.Text("context")
	request.Query, failed[3] = s.Text("input_message")
	if err := cmp.Or(failed[:]...); err != nil {
		return engine.Result{}, err
	}
	recorded, err := s.Do("score", func(ctx context.Context, call *engine.Call) (value.Value, error) { return d.score(ctx, call, request) })
	if err != nil {
		return engine.Result{}, err
	}
	fields, result := recorded.([]value.Value), below
	if fields[0] == true {
		result = engine.Result{Value: request.GetText(), Port: "above"}
	} else {
		s.Withhold()
	}
	if result.Keys = fields[1].(*value.Object); spec.GetOutputField() != "message" {
		result.Value, _ = result.Keys.Get("score")
	}
	return result, nil
}

// score returns whether the answer passed, and the node's keys.
func (d *Deps) score(ctx context.Context, call *engine.Call, request *guardrailv1.ScoreRequest) (value.Value, error) {
	call.Sent = true
	reply, err := d.Guardrails.Score(ctx, request)
	if err != nil {
		return nil, fault.Relay(err)
	}
	if call.Usage = reply.GetUsage(); reply.Score == nil {
		return nil, fault.Refused("NO_SCORE", "the scorer gave no score")
	}
	number := func(x *float64) value.Value {
		if x == nil {
			return nil
		}
		return value.Number(strconv.FormatFloat(*x, 'f', -1, 64))
	}
	keys := value.NewObject(4).Set("score", number(reply.Score)).Set("grounding", number(reply.Grounding)).
		Set("relevance", number(reply.Relevance)).Set("threshold", number(reply.Threshold))
	return []value.Value{reply.GetPassed(), keys}, nil
}
