package bedrock

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

type turn struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// block has one field set.
type block struct {
	Text       string      `json:"text,omitzero"`
	Image      *file       `json:"image,omitzero"`
	Document   *file       `json:"document,omitzero"`
	ToolUse    *toolUse    `json:"toolUse,omitzero"`
	ToolResult *toolResult `json:"toolResult,omitzero"`
	Reasoning  *reasoning  `json:"reasoningContent,omitzero"`
}

type toolUse struct {
	ID    string         `json:"toolUseId"`
	Name  string         `json:"name"`
	Input jsontext.Value `json:"input"`
}

type toolResult struct {
	ID      string  `json:"toolUseId"`
	Content []block `json:"content"`
	Status  string  `json:"status,omitzero"`
}

type reasoning struct {
	Text struct {
		Text      string `json:"text"`
		Signature string `json:"signature"`
	} `json:"reasoningText,omitzero"`
	Redacted string `json:"redactedContent,omitzero"`
}

// history fills in the system text and the turns, which alternate from a user's to a user's.
func (c *conversation) history() error {
	for _, message := range c.req.GetMessages() {
		role := message.GetRole()
		for _, part := range message.GetParts() {
			b, err := c.convert(part, role)
			switch {
			case err != nil:
				return err
			case b == block{Text: b.Text} && strings.TrimSpace(b.Text) == "":
			case role == "system":
				c.system = append(c.system, b)
			case role == "assistant":
				c.add("assistant", b)
			default:
				c.add("user", b)
			}
		}
	}
	if len(c.turns) == 0 || c.turns[len(c.turns)-1].Role != "user" {
		c.add("user", block{Text: "Continue."})
	}
	return c.checkFiles()
}

func (c *conversation) add(role string, b block) {
	if len(c.turns) == 0 && role != "user" {
		c.add("user", block{Text: "Begin."})
	}
	if len(c.turns) == 0 || c.turns[len(c.turns)-1].Role != role {
		c.turns = append(c.turns, turn{Role: role, Content: []block{b}})
		return
	}
	last := &c.turns[len(c.turns)-1]
	if last.Content[0].ToolResult != nil && b.ToolResult == nil && c.is("meta.", "mistral.") { // These want results alone.
		c.add("assistant", block{Text: "Noted."})
		c.add(role, b)
		return
	}
	last.Content = append(last.Content, b)
}

// convert returns an empty block for a part that is not to be sent. Where no
// tool is on offer, Bedrock refuses tool blocks, so calls and results become text.
func (c *conversation) convert(part *modelv1.Part, role string) (block, error) {
	switch p := part.GetContent().(type) {
	case *modelv1.Part_Attachment:
		return c.attach(p.Attachment, role)
	case *modelv1.Part_ToolCall:
		call := p.ToolCall
		if !c.tools {
			return block{Text: fmt.Sprintf("[Call %s: the tool %s with %s]", call.GetId(), call.GetName(), provider.Arguments(call))}, nil
		}
		return block{ToolUse: &toolUse{ID: c.names.Call(call.GetId()), Name: c.names.Tool(call.GetName()), Input: provider.Arguments(call)}}, nil
	case *modelv1.Part_ToolResult:
		return c.result(p.ToolResult), nil
	case *modelv1.Part_Reasoning:
		seal := string(provider.SealOf(part, c.api()))
		if seal == "" || role != "assistant" {
			return block{}, nil
		}
		thought := &reasoning{}
		if encrypted, ok := strings.CutPrefix(seal, redactedMark); ok {
			thought.Redacted = encrypted
		} else {
			thought.Text.Text, thought.Text.Signature = p.Reasoning, seal
		}
		return block{Reasoning: thought}, nil
	default:
		return block{Text: part.GetText()}, nil
	}
}

func (c *conversation) result(result *modelv1.ToolResult) block {
	text, status := result.GetText(), ""
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	if result.GetFailed() && c.tools && c.is("anthropic.", "amazon.nova") {
		status = "error"
	} else if result.GetFailed() {
		text = "Error: " + text
	}
	if !c.tools {
		return block{Text: fmt.Sprintf("[Result of call %s]\n%s", result.GetCallId(), text)}
	}
	return block{ToolResult: &toolResult{ID: c.names.Result(result.GetCallId()), Content: []block{{Text: text}}, Status: status}}
}
