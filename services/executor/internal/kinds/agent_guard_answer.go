package kinds

import (
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/mask"
)

const withheldText = "(withheld)"

// screenAnswer checks a loop's answer, and returns it with masks applied, as text and as a value.
// It leaves nothing unchecked in the loop's calls or in the messages that a memory saves.
func (sh *shield) screenAnswer(s *engine.Step, loop *agent.Loop, text string, answer value.Value) (string, value.Value, error) {
	if sh == nil {
		return text, answer, nil
	}
	found, err := sh.check(s, "check-answer", inspection{applyTo: toOutput, subject: answer, context: answerContext(loop), query: agent.TextOf(loop.Prompt)})
	if err != nil || found.blocked || found.masked {
		s.Withhold()
	}
	if err != nil {
		return "", nil, err
	}
	if found.blocked {
		return "", nil, found.stop(s, "its answer", flow.BlockedMessage())
	}
	// Any prose around a structured answer has not been checked, and is dropped.
	text = value.Text(found.value)
	loop.Said[len(loop.Said)-1] = agent.Text("assistant", text)
	return text, found.value, sh.screenAsides(s, loop)
}

// screenAsides masks what the model wrote before its answer: its remarks, and its calls with the objections that quote them.
// The tools have run and the answer has passed, so a block only withholds all that.
func (sh *shield) screenAsides(s *engine.Step, loop *agent.Loop) error {
	var asides []value.Value
	rewriteAsides(loop, func(v value.Value) value.Value {
		if v != "" {
			asides = append(asides, v)
		}
		return v
	})
	if len(asides) == 0 {
		return nil
	}
	switch found, err := sh.check(s, "check-calls", inspection{applyTo: toInput, subject: asides}); {
	case err != nil:
		return err
	case found.blocked:
		rewriteAsides(loop, func(v value.Value) value.Value {
			if _, isObject := v.(*value.Object); isObject {
				return &value.Object{}
			}
			return withheldText
		})
	case found.masked:
		rewriteAsides(loop, mask.Carry(asides, found.value))
	}
	return nil
}

func rewriteAsides(loop *agent.Loop, change func(value.Value) value.Value) {
	calls := loop.Calls
	for i := range calls {
		// Arguments stay text only where the call was refused, and then no tool's result was screened.
		if _, refused := calls[i].Arguments.(string); refused {
			calls[i].Name, calls[i].Text = value.Text(change(calls[i].Name)), value.Text(change(calls[i].Text))
		}
		calls[i].Arguments = change(calls[i].Arguments)
	}
	for _, message := range loop.Said[:len(loop.Said)-1] {
		for _, part := range message.GetParts() {
			switch content := part.GetContent().(type) {
			case *modelv1.Part_Text:
				content.Text = value.Text(change(content.Text))
			case *modelv1.Part_ToolCall:
				arguments, _ := value.Parse([]byte(content.ToolCall.GetArgumentsJson()))
				if _, isObject := arguments.(*value.Object); !isObject {
					arguments = &value.Object{}
				}
				content.ToolCall.ArgumentsJson = string(value.JSON(change(arguments)))
			case *modelv1.Part_ToolResult:
				content.ToolResult.Text, calls = calls[0].Text, calls[1:]
			}
		}
	}
}
