package anthropic

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

type turn struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string         `json:"type"`
	Text      string         `json:"text,omitzero"`
	Thinking  *string        `json:"thinking,omitzero"`
	Signature string         `json:"signature,omitzero"`
	Data      string         `json:"data,omitzero"`
	ID        string         `json:"id,omitzero"`
	Name      string         `json:"name,omitzero"`
	Input     jsontext.Value `json:"input,omitzero"`
	CallID    string         `json:"tool_use_id,omitzero"`
	Result    string         `json:"content,omitzero"`
	Failed    bool           `json:"is_error,omitzero"`
	Source    *source        `json:"source,omitzero"`
	Cache     struct {
		Type string `json:"type"`
	} `json:"cache_control,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (b block) thought() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

// addMessages lifts out the system's text, and joins the rest into turns that alternate and begin with the user's.
func (r *request) addMessages() error {
	for _, message := range r.req.GetMessages() {
		role := strings.Replace(message.GetRole(), "tool", "user", 1)
		for _, part := range message.GetParts() {
			switch b, err := r.block(part, role); {
			case err != nil:
				return err
			case b.Type == "text" && strings.TrimSpace(b.Text) == "":
			case role == "system":
				r.system = append(r.system, b)
			case len(r.turns) > 0 && r.turns[len(r.turns)-1].Role == role:
				last := &r.turns[len(r.turns)-1]
				last.Content = append(last.Content, b)
			default:
				r.turns = append(r.turns, turn{role, []block{b}})
			}
		}
		r.dropLoneThinking()
	}
	switch {
	case len(r.turns) == 0 && len(r.system) == 0:
		return fault.Invalid(provider.ReasonInvalid, "messages: all are blank")
	case len(r.turns) == 0:
		r.turns, r.system = []turn{{"user", r.system}}, nil
	case r.turns[0].Role != "user":
		r.turns = slices.Insert(r.turns, 0, turn{"user", []block{{Type: "text", Text: "(start)"}}})
	}
	if last := r.turns[len(r.turns)-1]; last.Role == "assistant" {
		end := &last.Content[len(last.Content)-1]
		end.Text = strings.TrimRight(end.Text, " \t\r\n") // Trailing space is refused in a text to continue.
	}
	return nil
}

// dropLoneThinking removes thinking that ends a turn, as it does in an answer that was cut off. The API refuses that.
func (r *request) dropLoneThinking() {
	for len(r.turns) > 0 {
		last := &r.turns[len(r.turns)-1]
		if !last.Content[len(last.Content)-1].thought() {
			return
		}
		if last.Content = last.Content[:len(last.Content)-1]; len(last.Content) == 0 {
			r.turns = r.turns[:len(r.turns)-1]
		}
	}
}

// block returns a part's block. Reasoning that this API did not seal becomes a blank text.
func (r *request) block(part *modelv1.Part, role string) (block, error) {
	switch content := part.GetContent().(type) {
	case *modelv1.Part_ToolCall:
		call := content.ToolCall
		return block{Type: "tool_use", ID: r.names.Call(call.GetId()), Name: r.names.Tool(call.GetName()), Input: provider.Arguments(call)}, nil
	case *modelv1.Part_ToolResult:
		result := content.ToolResult
		b := block{Type: "tool_result", CallID: r.names.Result(result.GetCallId()), Result: result.GetText(), Failed: result.GetFailed()}
		if b.Failed && b.Result == "" {
			b.Result = "failed"
		}
		return b, nil
	case *modelv1.Part_Reasoning:
		seal := string(provider.SealOf(part, api))
		if data, ok := strings.CutPrefix(seal, redacted); ok {
			return block{Type: "redacted_thinking", Data: data}, nil
		} else if seal != "" {
			return block{Type: "thinking", Thinking: &content.Reasoning, Signature: seal}, nil
		}
	case *modelv1.Part_Attachment:
		mediaType, text, err := provider.Show(content.Attachment, role)
		if mediaType == "" {
			return block{Type: "text", Text: text}, err
		}
		b := block{Type: "image", Source: &source{"base64", mediaType, content.Attachment.GetData()}}
		if mediaType == provider.PDF {
			b.Type = "document"
		}
		return b, nil
	}
	return block{Type: "text", Text: part.GetText()}, nil
}

// loopLacksThinking reports whether the history ends in rounds of tool calls of which the first did not begin with thinking.
func (r *request) loopLacksThinking() bool {
	lacks := false
	for i := len(r.turns) - 1; i > 0 && r.turns[i].Content[0].Type == "tool_result"; i -= 2 {
		lacks = !r.turns[i-1].Content[0].thought()
	}
	return lacks
}
