package flowtest

import (
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// Snapshot returns the fields of a test that replays the run: decisions, expect and recorded.
func (o *Outcome) Snapshot() *value.Object {
	test, decisions := &value.Object{}, &value.Object{}
	for _, s := range o.Decided {
		var items []value.Value
		for _, d := range s.Items {
			items = append(items, filled("decision", d.Word, "approver", d.Approver, "note", d.Note, "data", d.Data))
		}
		decisions.Set(s.Path, items)
	}
	if decisions.Len() > 0 {
		test.Set("decisions", decisions)
	}
	expect := filled("state", o.State)
	if output := o.output(); value.TypeName(output) == "object" || value.TypeName(output) == "array" {
		expect.Set("output", filled("equals", output))
	} else if output != nil {
		expect.Set("output", output)
	}
	if o.Error != nil {
		expect.Set("error", filled("reason", o.Error.GetReason(), "node", o.Error.GetNode()))
	}
	path, calls := []value.Value{}, []value.Value{}
	for _, name := range o.path() {
		path = append(path, name)
	}
	for _, call := range o.Calls {
		calls = append(calls, call.written())
	}
	return test.Set("expect", expect.Set("path", path)).Set("recorded", calls)
}

func (c *Call) written() *value.Object {
	call := filled("step", c.Step, "request", c.Request)
	switch {
	case c.Reply != nil:
		c.Reply.write(call)
	case c.Failure != nil:
		call.Set("fail", filled("reason", c.Failure.Reason, "message", c.Failure.Message))
	case c.Unfinished:
		call.Set("unfinished", true)
	default:
		call.Set("result", c.Result)
	}
	if u := c.Usage; u.GetTotalTokens() > 0 || u.GetCost() > 0 {
		call.Set("usage", usageValue(u))
	}
	return call
}

func (r *Reply) write(into *value.Object) {
	if r.Text != "" || len(r.ToolCalls) == 0 {
		into.Set("reply", r.Text)
	}
	var calls []value.Value
	for _, call := range r.ToolCalls {
		arguments, _ := value.Parse([]byte(call.GetArgumentsJson()))
		if value.TypeName(arguments) != "object" {
			arguments = call.GetArgumentsJson()
		}
		calls = append(calls, filled("name", call.GetName(), "arguments", arguments))
	}
	if calls != nil {
		into.Set("tool_calls", calls)
	}
	if r.Finish != "" && r.Finish != "stop" && r.Finish != "tool_calls" {
		into.Set("finish", r.Finish)
	}
}

func usageValue(u *modelv1.Usage) value.Value {
	return filled("input_tokens", value.Int(int64(u.GetInputTokens())), "output_tokens", value.Int(int64(u.GetOutputTokens())), "cost", dollars(u.GetCost()))
}

// filled makes an object of names and values in turn, without those that are null or empty text.
func filled(pairs ...value.Value) *value.Object {
	object := value.NewObject(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		if v := pairs[i+1]; v != nil && v != "" {
			object.Set(pairs[i].(string), v)
		}
	}
	return object
}
