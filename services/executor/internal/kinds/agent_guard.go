package kinds

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/mask"
)

// shield is an agent's guardrails, once its input has passed them. The nil shield lets everything through.
type shield struct {
	guard
	// hide masks what was masked in the input; nil if nothing was.
	hide func(value.Value) value.Value
	// outer is that of the agent whose tool this one is.
	outer *shield
	// beforeGuard says that a guardrail after the agent has yet to run.
	beforeGuard bool
}

type shieldKey struct{}

// shieldOf returns the shield of the nearest agent whose tools led to the step.
func shieldOf(s *engine.Step) *shield {
	found, _ := s.Context().Value(shieldKey{}).(*shield)
	return found
}

// shielded checks an agent's input. It returns the step as the agent goes on with it, with masks in all its messages.
func (d *Deps) shielded(s *engine.Step) (*engine.Step, *shield, error) {
	spec := s.Node.Spec.GetAgent()
	if len(spec.GetGuardrails()) == 0 {
		return s, nil, nil
	}
	sh := &shield{guard: d.guardOf(s, "guardrails", spec.GetGuardrails(), spec.GetChat().GetModel()), outer: shieldOf(s), beforeGuard: s.BeforeGuard()}
	in, err := agentInput(s)
	if err != nil {
		return nil, nil, err
	}
	found, err := sh.check(s.Within(engine.SetUp), "(guardrails)", in)
	if err != nil {
		return nil, nil, err
	}
	if found.blocked {
		return nil, nil, found.stop(s, "its input", flow.BlockedMessage())
	}
	s = s.WithContext(context.WithValue(s.Context(), shieldKey{}, sh))
	if found.masked {
		if s.MaskInput(in.subject, found.value, true); s.AfterWriter() {
			s.Withhold()
		}
		node := *s.Node
		sh.hide, node.Fields, s.Node = mask.Carry(in.subject, found.value), maps.Clone(node.Fields), &node
		for _, field := range append(backgroundFields(s), "prompt") {
			node.Fields[field] = maskedField{node.Fields[field], sh.hide}
		}
	}
	return s, sh, nil
}

// backgroundFields names the messages before the prompt.
func backgroundFields(s *engine.Step) []string {
	fields := []string{"system_prompt"}
	for i := range s.Node.Spec.GetAgent().GetChat().GetMessages() {
		fields = append(fields, "messages."+strconv.Itoa(i)+".text")
	}
	return slices.DeleteFunc(fields, func(field string) bool { return !s.Has(field) })
}

// agentInput is the prompt, the files, and the values that earlier messages refer to. What their author wrote is not input.
func agentInput(s *engine.Step) (in inspection, err error) {
	prompt, err := s.Text("prompt")
	if err != nil {
		return in, err
	}
	read := &reading{Step: s, values: []value.Value{prompt}}
	for _, field := range backgroundFields(s) {
		if _, err := s.Node.Fields[field].Eval(read); err != nil {
			return in, err
		}
	}
	if in = (inspection{applyTo: toInput, subject: prompt}); len(read.values) > 1 {
		in.subject = read.values
	}
	in.files, err = fileIDs(s)
	return in, err
}

// reading notes the values that a field refers to.
type reading struct {
	*engine.Step
	values []value.Value
}

func (r *reading) Read(ref *expr.Ref) (value.Value, bool) {
	if v, _ := ref.Lookup(r.Step); v != nil && v != "" && v != r.values[0] {
		r.values = append(r.values, v)
	}
	return r.Step.Read(ref)
}

// maskedField is a text field with masks applied.
type maskedField struct {
	expr.Expr
	hide func(value.Value) value.Value
}

func (f maskedField) Eval(env expr.Env) (value.Value, error) {
	v, err := f.Expr.Eval(env)
	return f.hide(value.Text(v)), err
}

// masked returns v with the masks of the inputs of this agent and those around it.
func (sh *shield) masked(v value.Value) value.Value {
	for ; sh != nil; sh = sh.outer {
		if sh.hide != nil {
			v = sh.hide(v)
		}
	}
	return v
}

// screen checks a tool's result and the passages behind it.
func (sh *shield) screen(s *engine.Step, result agent.Result) (agent.Result, error) {
	if sh == nil {
		return result, nil
	}
	parts := []value.Value{result.Text}
	note := func(v value.Value) value.Value {
		if v != nil && v != "" && v != parts[0] {
			parts = append(parts, v)
		}
		return v
	}
	note(result.Data)
	cite.Rewrite(result.Sources, note)
	in := inspection{applyTo: toInput, subject: parts}
	if len(parts) == 1 {
		in.subject = result.Text
	}
	switch found, err := sh.check(s, "(guardrails)", in); {
	case err != nil:
		return agent.Result{}, err
	case found.blocked:
		return agent.Result{Text: "Error: " + engine.ReasonBlocked + ": the result was withheld: " + found.why(), Failed: true}, nil
	case found.masked:
		hide := mask.Carry(in.subject, found.value)
		result.Text, result.Data, result.Sources = value.Text(hide(result.Text)), hide(result.Data), cite.Rewrite(result.Sources, hide)
	}
	return result, nil
}

// screenReply checks what a tool is about to send to the caller, as an answer of each agent around it.
func (sh *shield) screenReply(s *engine.Step, text string) (string, error) {
	for depth := 1; sh != nil; sh, depth = sh.outer, depth+1 {
		found, err := sh.check(s, "guardrails-"+strconv.Itoa(depth), inspection{applyTo: toOutput, subject: text})
		if err != nil {
			return "", err
		}
		if found.blocked {
			return "", found.stop(s, "its text", flow.BlockedMessage())
		}
		text = value.Text(found.value)
	}
	return text, nil
}

// answerContext is what an agent's answer should rest on: its instructions, its passages and its tools' results.
func answerContext(loop *agent.Loop) string {
	var parts []string
	for _, message := range loop.Request.GetMessages() {
		parts = append(parts, agent.TextOf(message))
	}
	parts = append(parts, loop.Context)
	for _, call := range loop.Calls {
		parts = append(parts, call.Text)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
