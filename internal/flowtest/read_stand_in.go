package flowtest

import (
	"cmp"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/value"
)

func (r *reader) standIn(n *tree.Node) StandIn {
	if n.Kind != tree.Map {
		r.fail(n, "a stand-in is {reply: TEXT}, {tool_calls: [...]}, {output: VALUE} or {fail: MESSAGE}, not %s", n.Describe())
		return StandIn{}
	}
	before := len(r.problems)
	r.mapping(n, "a stand-in", "reply", "tool_calls", "finish", "output", "keys", "port", "fail", "usage")
	s := StandIn{
		Reply: r.reply(n), Failure: r.failure(n.Child("fail")), Usage: r.usage(n.Child("usage")),
		Keys: r.object(n.Child("keys"), "keys"), Port: r.name(n.Child("port")),
	}
	if output := n.Child("output"); output != nil {
		s.Output = new(output.Value())
	}
	forms := 0
	for _, used := range []bool{s.Reply != nil, s.Failure != nil, s.Output != nil || s.Port != "" || s.Keys.Len() > 0} {
		if used {
			forms++
		}
	}
	if forms != 1 && before == len(r.problems) {
		r.fail(n, "a stand-in needs exactly one of: reply and tool_calls; output, keys and port; or fail. For several in turn, write a list")
	}
	return s
}

// reply is nil unless the mapping has a field of one.
func (r *reader) reply(n *tree.Node) *Reply {
	said, calls, finish := n.Child("reply"), n.Child("tool_calls"), n.Child("finish")
	if cmp.Or(said, calls, finish) == nil {
		return nil
	}
	reply := &Reply{Text: written(said), Finish: r.text(finish, "finish")}
	for _, item := range list(calls) {
		call := r.mapping(item, "a tool call", "name", "arguments")
		if call.Child("name").Scalar() == "" {
			r.fail(item, "a tool call needs a name")
		}
		reply.ToolCalls = append(reply.ToolCalls, &modelv1.ToolCall{Name: r.name(call.Child("name")), ArgumentsJson: cmp.Or(written(call.Child("arguments")), "{}")})
	}
	return reply
}

// written is what a model would write: a scalar as it is, and anything else as JSON.
func written(n *tree.Node) string {
	if n != nil && (n.Kind == tree.Map || n.Kind == tree.List) {
		return string(value.JSON(n.Value()))
	}
	return n.Scalar()
}

func (r *reader) failure(n *tree.Node) *Failure {
	if n == nil {
		return nil
	}
	message, reason := n, ""
	if n.Kind == tree.Map {
		r.mapping(n, "fail", "reason", "message")
		message, reason = n.Child("message"), r.text(n.Child("reason"), "reason")
	}
	return &Failure{Reason: cmp.Or(reason, "STAND_IN"), Message: cmp.Or(r.text(message, "a failure's message"), "the stand-in failed")}
}

func (r *reader) usage(n *tree.Node) *modelv1.Usage {
	if n == nil {
		return nil
	}
	n = r.mapping(n, "usage", "input_tokens", "output_tokens", "cost")
	in, out := uint32(r.number(n.Child("input_tokens"), "input_tokens")), uint32(r.number(n.Child("output_tokens"), "output_tokens"))
	return &modelv1.Usage{InputTokens: in, OutputTokens: out, TotalTokens: in + out, Cost: r.number(n.Child("cost"), "cost")}
}

func (r *reader) decision(n *tree.Node) Decision {
	word, fields := n, &tree.Node{Kind: tree.Map}
	if n.Kind == tree.Map {
		fields = r.mapping(n, "a decision", "decision", "note", "approver", "data")
		if word = n.Child("decision"); word == nil {
			r.fail(n, "decision is missing: approve, reject or expire")
			return Decision{}
		}
	}
	return Decision{
		Word: r.word(word, "a decision", Approve, Reject, Expire), Note: r.text(fields.Child("note"), "note"),
		Approver: cmp.Or(r.text(fields.Child("approver"), "approver"), "test"), Data: valueOf(fields.Child("data")),
	}
}

func (r *reader) call(item *tree.Node) *Call {
	n := r.mapping(item, "a recorded call", "step", "request", "reply", "tool_calls", "finish", "result", "fail", "unfinished", "usage")
	if n.Child("step").Scalar() == "" {
		r.fail(item, "a recorded call needs its step")
	}
	return &Call{
		At: item.Place, Step: r.name(n.Child("step")), Request: r.text(n.Child("request"), "request"), Reply: r.reply(n), Result: valueOf(n.Child("result")),
		Failure: r.failure(n.Child("fail")), Unfinished: valueOf(n.Child("unfinished")) == true, Usage: r.usage(n.Child("usage")),
	}
}
