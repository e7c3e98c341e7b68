package rehearsal

import (
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
)

// labels names the items of the lists in which some kinds record their calls. Other results stand in a test as they are.
func labels(s *engine.Step) []string {
	switch _, checks := s.Request().(*guardrailv1.CheckRequest); {
	case checks:
		return []string{"blocked", "masked", "check", "reason"}
	case s.Node.Kind == "http":
		return []string{"body", "status", "headers"}
	case s.Node.Kind == "mcp" && s.Has("tool"):
		return []string{"value", "text", "content"}
	case s.Node.Kind == "confidence_score":
		return []string{"passed", "scores"}
	}
	return nil
}

// readable turns what an effect returned into a call of a test file.
func readable(s *engine.Step, v value.Value, failure *flowtest.Failure) *flowtest.Call {
	if asksModel(s) && v != nil {
		// A failure beside an answer follows from the answer, and so will come again.
		reply := &flowtest.Reply{}
		reply.Text, reply.Finish, reply.ToolCalls = kinds.RecordedAnswer(v)
		return &flowtest.Call{Reply: reply}
	}
	if items, ok := v.([]value.Value); ok && labels(s) != nil {
		fields := &value.Object{}
		for i, label := range labels(s) {
			if i < len(items) && items[i] != nil {
				fields.Set(label, items[i])
			}
		}
		v = fields
	}
	return &flowtest.Call{Result: v, Failure: failure}
}

// unlabelled turns a test's result back into what the effect returns.
func unlabelled(s *engine.Step, result value.Value) value.Value {
	var items []value.Value
	for _, label := range labels(s) {
		items = append(items, value.Field(result, label))
	}
	if items == nil {
		return result
	}
	return items
}
