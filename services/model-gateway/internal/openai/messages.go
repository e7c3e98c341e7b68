package openai

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// detailsSeal marks OpenRouter's reasoning_details.
const detailsSeal = "openrouter"

type message struct {
	Role string `json:"role"`
	// Content is a string if it can be, since every server takes that, and otherwise a list of parts.
	Content          any            `json:"content"`
	Calls            []toolCall     `json:"tool_calls,omitzero"`
	CallID           string         `json:"tool_call_id,omitzero"`
	Reasoning        string         `json:"reasoning,omitzero"`
	ReasoningContent *string        `json:"reasoning_content,omitzero"`
	Details          jsontext.Value `json:"reasoning_details,omitzero"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitzero"`
	Image image  `json:"image_url,omitzero"`
	File  file   `json:"file,omitzero"`
}

type image struct {
	URL string `json:"url"`
}

type file struct {
	Name string `json:"filename"`
	Data string `json:"file_data"`
}

func (r *request) messages() ([]message, error) {
	messages := make([]message, 0, len(r.req.GetMessages()))
	for _, turn := range r.req.GetMessages() {
		if turn.GetRole() == "tool" {
			for _, piece := range turn.GetParts() {
				result := piece.GetToolResult()
				messages = append(messages, message{Role: "tool", CallID: r.names.Result(result.GetCallId()), Content: resultText(result)})
			}
			continue
		}
		m, err := r.message(turn)
		switch {
		case err != nil:
			return nil, err
		case m.Role == "assistant" && m.Content == "" && m.Calls == nil:
			continue // It held only reasoning.
		case m.Role == "user" && r.quirks.noUserAfterTool && len(messages) > 0 && messages[len(messages)-1].Role == "tool":
			messages = append(messages, message{Role: "assistant", Content: "OK"})
		}
		messages = append(messages, m)
	}
	if len(r.instructions) == 0 {
		return messages, nil
	}
	// Many chat templates allow one system message, at the start.
	text := strings.Join(r.instructions, "\n\n")
	if len(messages) > 0 && messages[0].Role == "system" {
		messages[0].Content = messages[0].Content.(string) + "\n\n" + text
		return messages, nil
	}
	return slices.Insert(messages, 0, message{Role: "system", Content: text}), nil
}

func (r *request) message(turn *modelv1.Message) (message, error) {
	m := message{Role: turn.GetRole()}
	var parts []part
	var texts []string
	for _, piece := range turn.GetParts() {
		if call := piece.GetToolCall(); call != nil {
			sent := toolCall{ID: r.names.Call(call.GetId()), Type: "function"}
			sent.Function.Name, sent.Function.Arguments = r.names.Tool(call.GetName()), string(provider.Arguments(call))
			m.Calls = append(m.Calls, sent)
			continue
		}
		switch p, err := encodePart(piece, m.Role); {
		case err != nil:
			return m, err
		case p.Type != "text":
			parts = append(parts, p)
		case p.Text != "":
			parts, texts = append(parts, p), append(texts, p.Text)
		}
	}
	if m.Content = strings.Join(texts, "\n\n"); len(texts) < len(parts) {
		m.Content = parts
	}
	if m.Role == "assistant" && r.quirks.replay != replayNothing {
		r.replay(&m, turn)
	}
	return m, nil
}

// replay gives a turn's reasoning back. What another API sealed is left out.
func (r *request) replay(m *message, turn *modelv1.Message) {
	var thought string
	var details jsontext.Value
	for _, piece := range turn.GetParts() {
		if sealed := jsontext.Value(provider.SealOf(piece, detailsSeal)); sealed.IsValid() {
			details = sealed
		} else if piece.GetSeal() == nil {
			thought += piece.GetReasoning()
		}
	}
	switch how := r.quirks.replay; {
	case how == replayDetails:
		m.Details = details
	case m.Calls == nil && len(r.req.GetTools()) == 0:
	case how == replayReasoning:
		m.Reasoning = thought
	case how == replayContent:
		m.ReasoningContent = &thought
	default:
		m.ReasoningContent = new(cmp.Or(thought, " "))
	}
}

// resultText says in words that a tool failed, since these APIs have no field for it.
func resultText(result *modelv1.ToolResult) string {
	if result.GetFailed() {
		return "Error: " + result.GetText()
	}
	return result.GetText()
}

func encodePart(piece *modelv1.Part, role string) (part, error) {
	attached := piece.GetAttachment()
	if attached == nil {
		return part{Type: "text", Text: piece.GetText()}, nil
	}
	mediaType, text, err := provider.Show(attached, role)
	if mediaType == "" {
		return part{Type: "text", Text: text}, err
	}
	address := "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(attached.GetData())
	if mediaType == provider.PDF {
		return part{Type: "file", File: file{cmp.Or(attached.GetName(), "file.pdf"), address}}, nil
	}
	return part{Type: "image_url", Image: image{address}}, nil
}
