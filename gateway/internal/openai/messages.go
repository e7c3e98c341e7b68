package openai

import (
	"cmp"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// message is one turn of a request. Clients send back whatever they got, so other fields are passed over.
type message struct {
	Role             string     `json:"role"`
	Content          content    `json:"content"`
	Refusal          string     `json:"refusal"`
	ReasoningContent string     `json:"reasoning_content"`
	ToolCalls        []toolCall `json:"tool_calls"`
	ToolCallID       string     `json:"tool_call_id"`
}

type toolCall struct {
	// Index is set in streams only.
	Index    *int     `json:"index,omitzero"`
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// conversation joins the results that answer one turn's calls into one message.
func conversation(messages []message) ([]*modelv1.Message, error) {
	if len(messages) == 0 {
		return nil, badField("messages", "needs at least one message")
	}
	turns := make([]*modelv1.Message, 0, len(messages))
	for i := range messages {
		turn, err := messages[i].neutral()
		if err != nil {
			return nil, within("messages", i, err)
		}
		if last := len(turns) - 1; turn.Role == "tool" && last >= 0 && turns[last].Role == "tool" {
			turns[last].Parts = append(turns[last].Parts, turn.Parts...)
		} else {
			turns = append(turns, turn)
		}
	}
	return turns, nil
}

func (m *message) neutral() (*modelv1.Message, error) {
	parts, err := m.Content.parts(m.Role == "user")
	if err != nil {
		return nil, err
	}
	switch m.Role {
	case "system", "developer":
		return &modelv1.Message{Role: "system", Parts: parts}, m.needsContent()
	case "user":
		return &modelv1.Message{Role: "user", Parts: parts}, m.needsContent()
	case "assistant":
		return m.answer(cmp.Or(textOf(parts), m.Refusal))
	case "tool":
		id, _ := splitID(m.ToolCallID)
		if id == "" {
			return nil, badField("tool_call_id", "is required")
		}
		result := &modelv1.ToolResult{CallId: id, Text: textOf(parts)}
		return &modelv1.Message{Role: "tool", Parts: []*modelv1.Part{{Content: &modelv1.Part_ToolResult{ToolResult: result}}}}, nil
	default:
		return nil, badField("role", "must be system, developer, user, assistant or tool, not %s", fault.Quote(m.Role))
	}
}

func (m *message) needsContent() error {
	if len(m.Content) == 0 {
		return badField("content", "is required")
	}
	return nil
}

// answer rebuilds an earlier answer, with the seals that its calls' ids carry.
func (m *message) answer(text string) (*modelv1.Message, error) {
	var outline []*modelv1.Part
	calls := make([]*modelv1.ToolCall, len(m.ToolCalls))
	for i, call := range m.ToolCalls {
		id, packed := splitID(call.ID)
		var err error
		switch {
		case call.Type != "" && call.Type != "function":
			err = badField("type", `must be "function", not %s`, fault.Quote(call.Type))
		case id == "":
			err = badField("id", "is required")
		case packed != "":
			outline, err = unpack(packed)
		}
		if err != nil {
			return nil, within("tool_calls", i, err)
		}
		calls[i] = &modelv1.ToolCall{Id: id, Name: call.Function.Name, ArgumentsJson: cmp.Or(call.Function.Arguments, "{}")}
	}
	if outline == nil && m.ReasoningContent != "" {
		outline = []*modelv1.Part{{Content: &modelv1.Part_Reasoning{Reasoning: m.ReasoningContent}}}
	}
	return &modelv1.Message{Role: "assistant", Parts: fill(outline, text, calls)}, nil
}

func textPart(text string) *modelv1.Part {
	return &modelv1.Part{Content: &modelv1.Part_Text{Text: text}}
}

func callPart(call *modelv1.ToolCall) *modelv1.Part {
	return &modelv1.Part{Content: &modelv1.Part_ToolCall{ToolCall: call}}
}

func textOf(parts []*modelv1.Part) string { return join(parts, (*modelv1.Part).GetText) }

func join(parts []*modelv1.Part, piece func(*modelv1.Part) string) string {
	if len(parts) == 1 {
		return piece(parts[0])
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(piece(part))
	}
	return text.String()
}
