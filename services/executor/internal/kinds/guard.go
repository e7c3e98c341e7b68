package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

const (
	toInput  = "input"
	toOutput = "output"
)

// guard applies a node's policies through the guardrail service.
type guard struct {
	deps   *Deps
	model  string
	pinned *guardrailv1.Pinned
}

// inspection is one thing to check.
type inspection struct {
	applyTo, context, query string
	subject                 value.Value
	files                   []string
}

// verdict is what the policies made of a subject.
type verdict struct {
	blocked, masked bool
	// value is the subject with masks applied; null if it is blocked.
	value         value.Value
	check, reason string
}

// guardOf returns the guard for the policies that a list field of the node names.
func (d *Deps) guardOf(s *engine.Step, field string, policies []string, model string) guard {
	g := guard{d, model, pinnedFor(s, model)}
	for i, name := range policies {
		pinPolicy(s, g.pinned, name, s.Node.Links[field+"."+strconv.Itoa(i)])
	}
	return g
}

func pinnedFor(s *engine.Step, model string) *guardrailv1.Pinned {
	pinned := &guardrailv1.Pinned{Models: map[string]*modelv1.Origin{model: originOf(s)}, ConnectionRefs: map[string]string{}}
	pinned.Flow, pinned.RunId = s.Run()
	return pinned
}

// pinPolicy adds a policy, with the revisions of all that it names. A built-in one has no unit.
func pinPolicy(s *engine.Step, pinned *guardrailv1.Pinned, name string, unit *flow.Unit) {
	policy := &guardrailv1.PinnedPolicy{Name: name}
	if pinned.Policies = append(pinned.Policies, policy); unit == nil {
		return
	}
	policy.Definition = unit.Document.GetGuardrail()
	unit.EachName(func(kind, name string, linked *flow.Unit) {
		if kind == flow.KindModel {
			pinned.Models[name] = originTo(s, linked)
		} else if linked != nil {
			pinned.ConnectionRefs[name] = linked.ConnectionRef
		}
	})
}

// check makes one recorded call.
func (g guard) check(s *engine.Step, name string, in inspection) (verdict, error) {
	s = s.Asking(func() any {
		return &guardrailv1.CheckRequest{ApplyTo: in.applyTo, Context: in.context, Text: value.Text(in.subject), Pinned: g.pinned}
	})
	recorded, err := s.Do(name, func(ctx context.Context, call *engine.Call) (value.Value, error) {
		request, err := g.request(ctx, in, s.Limits().RequestBytes)
		if err != nil {
			return nil, err
		}
		call.Sent = true
		reply, err := g.deps.Guardrails.Check(ctx, request)
		if err != nil {
			return nil, fault.Relay(err)
		}
		if call.Usage = reply.GetUsage(); reply.Blocked == nil {
			return nil, errors.New("the guardrail service gave no verdict")
		}
		var masked value.Value
		if reply.GetMasked() && !reply.GetBlocked() {
			if masked = reply.GetText(); request.GetValueJson() != "" {
				masked, err = value.Parse([]byte(reply.GetValueJson()))
			}
		}
		return []value.Value{reply.GetBlocked(), masked, reply.GetCheck(), reply.GetReason()}, err
	})
	if err != nil {
		return verdict{}, err
	}
	fields := recorded.([]value.Value)
	v := verdict{blocked: fields[0] == true, masked: fields[1] != nil, value: fields[1], check: value.Text(fields[2]), reason: value.Text(fields[3])}
	if !v.blocked && !v.masked {
		v.value = in.subject
	}
	return v, nil
}

func (g guard) request(ctx context.Context, in inspection, room int) (_ *guardrailv1.CheckRequest, err error) {
	request := &guardrailv1.CheckRequest{ApplyTo: in.applyTo, Context: in.context, Query: in.query, Model: g.model, Pinned: g.pinned}
	if text, isText := in.subject.(string); isText || in.subject == nil {
		request.Text = text
	} else {
		request.ValueJson = string(value.JSON(in.subject))
	}
	request.Attachments, err = g.deps.attachments(ctx, in.files, room)
	return request, err
}

// why says what blocked, without any of the text.
func (v verdict) why() string { return cmp.Or(v.reason, "the check "+v.check+" refused it") }

// stop ends the run, with message as its output.
func (v verdict) stop(s *engine.Step, what, message string) *engine.Failure {
	return &engine.Failure{Reason: engine.ReasonBlocked, Message: fmt.Sprintf("%s blocked %s: %s", s.Node, what, v.why()), Stop: true, Output: message}
}
