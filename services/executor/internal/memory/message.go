package memory

import (
	"encoding/json"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Message is what is kept of a model's message. Files and reasoning are not.
type Message struct {
	Role        string       `json:"role"`
	Text        string       `json:"text"`
	ToolCalls   []ToolCall   `json:"tool_calls,omitempty"`
	ToolResults []ToolResult `json:"tool_results,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// ToolResult is what a tool gave.
type ToolResult struct {
	CallID string `json:"call_id"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// FromModel leaves out the messages of which nothing is kept, since providers refuse empty ones.
func FromModel(messages []*modelv1.Message) (kept []Message) {
	for _, message := range messages {
		m := Message{Role: message.GetRole()}
		for _, part := range message.GetParts() {
			m.Text += part.GetText()
			if call := part.GetToolCall(); call != nil {
				m.ToolCalls = append(m.ToolCalls, ToolCall{call.GetId(), call.GetName(), call.GetArgumentsJson()})
			} else if result := part.GetToolResult(); result != nil {
				m.ToolResults = append(m.ToolResults, ToolResult{result.GetCallId(), result.GetText(), result.GetFailed()})
			}
		}
		if m.Text != "" || m.ToolCalls != nil || m.ToolResults != nil {
			kept = append(kept, m)
		}
	}
	return kept
}

// ToModel undoes FromModel.
func ToModel(kept []Message) (messages []*modelv1.Message) {
	for _, m := range kept {
		var parts []*modelv1.Part
		if m.Text != "" {
			parts = append(parts, &modelv1.Part{Content: &modelv1.Part_Text{Text: m.Text}})
		}
		for _, c := range m.ToolCalls {
			parts = append(parts, &modelv1.Part{Content: &modelv1.Part_ToolCall{ToolCall: &modelv1.ToolCall{Id: c.ID, Name: c.Name, ArgumentsJson: c.Arguments}}})
		}
		for _, r := range m.ToolResults {
			parts = append(parts, &modelv1.Part{Content: &modelv1.Part_ToolResult{ToolResult: &modelv1.ToolResult{CallId: r.CallID, Text: r.Text, Failed: r.Failed}}})
		}
		messages = append(messages, &modelv1.Message{Role: m.Role, Parts: parts})
	}
	return messages
}

// Encode returns messages as a JSON list.
func Encode(messages []Message) []byte {
	encoded, _ := json.Marshal(append([]Message{}, messages...)) // Strings and booleans always encode.
	return encoded
}

// Decode undoes Encode.
func Decode(encoded []byte) (messages []Message, err error) {
	if json.Unmarshal(encoded, &messages) != nil {
		return nil, fault.Refused(ReasonFailed, "the memory holds a turn that is not a list of messages; remove it, or clear the history")
	}
	return messages, nil
}
