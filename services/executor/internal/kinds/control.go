package kinds

import (
	"fmt"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const longestSessionID = 256

// Admit returns a flow's input with the schema's defaults, or a fault if it misses the schema.
func Admit(f *flow.Flow, input value.Value) (value.Value, error) {
	if f.Input == nil {
		return input, nil
	}
	input = f.Input.Fill(input)
	if err := f.Input.Validate(input); err != nil {
		return nil, fault.Invalid("INVALID_INPUT", "the input does not fit the input_schema of %s: %v", fault.Quote(f.Name), err)
	}
	return input, nil
}

func subflow(s *engine.Step) (result engine.Result, err error) {
	child := s.Node.Links["flow"].Flow
	input, err := s.Eval("input")
	if err == nil {
		err = s.CheckSize(input)
	}
	if err == nil {
		input, err = Admit(child, input)
	}
	if err != nil {
		return result, err
	}
	session, err := textOr(s, "session_id", s.SessionID())
	if err != nil {
		return result, err
	}
	if len(session) > longestSessionID || strings.ContainsRune(session, 0) {
		return result, fault.Invalid("INVALID_INPUT", "session_id %s is longer than %d bytes or holds a NUL", fault.Quote(session), longestSessionID)
	}
	return s.RunFlow("child", child, input, session)
}

func approval(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetApproval()
	text, err := s.Text("message")
	if err != nil {
		return engine.Result{}, err
	}
	decision, err := s.Ask("decision", engine.Question{Message: text, Form: spec.GetForm(), ExpiresAfter: spec.GetExpiresAfter().AsDuration()})
	if err != nil {
		return engine.Result{}, err
	}
	var approver value.Value = decision.GetApprover()
	port, why := "reject", fmt.Sprintf("%s was rejected by %s", s.Node, decision.GetApprover())
	switch decision.GetState() {
	case executorv1.Approval_APPROVED:
		port = "approve"
	case executorv1.Approval_EXPIRED:
		approver, why = nil, fmt.Sprintf("%s expired after %s without a decision", s.Node, spec.GetExpiresAfter().AsDuration())
	}
	if stops := spec.GetOnReject() == "stop" || spec.OnReject == nil && !s.Node.Leads("reject"); stops && port == "reject" {
		return engine.Result{}, &engine.Failure{Reason: "REJECTED", Message: strings.TrimSuffix(why+": "+decision.GetNote(), ": "), Stop: true}
	}
	data, _ := value.Parse(decision.GetData()) // Null if there is none.
	result := s.Pass(port)
	result.Keys = value.NewObject(3).Set("note", decision.GetNote()).Set("approver", approver).Set("data", data)
	return result, nil
}

func set(s *engine.Step) (engine.Result, error) {
	values, err := s.Eval("values")
	if err == nil {
		err = s.CheckSize(values)
	}
	if err == nil {
		err = s.SetVariables("write", values.(*value.Object), s.Node.Spec.GetSet().GetMode() == "append")
	}
	return s.Pass(""), err
}

func reply(s *engine.Step) (engine.Result, error) {
	text, err := s.Text("text")
	_, constant := s.Node.Fields["text"].(expr.Constant)
	if err == nil && !constant {
		text, err = shieldOf(s).screenReply(s, text)
	}
	if err == nil {
		s.Reply("text", text, constant || shieldOf(s) != nil && !shieldOf(s).beforeGuard)
	}
	return s.Pass(""), err
}

func wait(s *engine.Step) (engine.Result, error) {
	return s.Pass(""), s.Sleep("timer", s.Node.Spec.GetWait().GetDuration().AsDuration())
}

func currentTime(s *engine.Step) (engine.Result, error) {
	name, err := s.Text("time_zone")
	if err != nil {
		return engine.Result{}, err
	}
	zone, err := flow.TimeZone(name)
	if err != nil {
		return engine.Result{}, err
	}
	now := s.Now().In(zone)
	keys := value.NewObject(4).Set("date", now.Format(time.DateOnly)).Set("time", now.Format(time.TimeOnly)).
		Set("weekday", now.Weekday().String()).Set("unix", value.Int(now.Unix()))
	// The node's end records the time, and nothing outside can see it before that is committed.
	return engine.Result{Value: now.Format(time.RFC3339), Keys: keys}, nil
}
