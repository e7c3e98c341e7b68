package providers

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	bedrockName          = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	bedrockDocumentName  = regexp.MustCompile(`^[A-Za-z0-9()\[\]-]+( [A-Za-z0-9()\[\]-]+)*$`)
	bedrockRefusedSchema = regexp.MustCompile(`"(m(in|ax)(imum|Length))":[-0-9]|"\$ref":"#"`)
)

func bedrockSignature(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

type converseBlock struct {
	Text            string
	Image, Document *struct {
		Format, Name string
		Source       struct{ Bytes []byte }
	}
	ToolUse *struct {
		ToolUseID, Name string
		Input           json.RawMessage
	}
	ToolResult *struct {
		ToolUseID, Status string
		Content           []struct{ Text string }
	}
	ReasoningContent *struct {
		ReasoningText   struct{ Text, Signature string }
		RedactedContent []byte
	}
}

type converseRequest struct {
	Messages []struct {
		Role    string
		Content []converseBlock
	}
	System          []struct{ Text string }
	GuardrailConfig object
	InferenceConfig struct {
		MaxTokens         int
		Temperature, TopP *float64
		StopSequences     []string
	}
	ToolConfig *struct {
		Tools []struct {
			ToolSpec struct {
				Name        string
				Description *string
				InputSchema struct{ JSON object }
			}
		}
		ToolChoice map[string]struct{ Name string }
	}
	OutputConfig struct {
		TextFormat struct {
			Type      string
			Structure struct{ JSONSchema struct{ Name, Schema string } }
		}
	}
	AdditionalModelRequestFields object
}

// readConverse returns the tool that must be called, if any, and why the request is refused, or "".
func readConverse(x *exchange) (forced, why string) {
	var r converseRequest
	if why := decodeKnown(x.Body, &r); why != "" {
		return "", why
	}
	var system []string
	for _, b := range r.System {
		if system = append(system, b.Text); strings.TrimSpace(b.Text) == "" {
			return "", "a system text is blank"
		}
	}
	x.System, x.Schema = strings.Join(system, "\n\n"), r.OutputConfig.TextFormat.Structure.JSONSchema.Schema
	chosen := false
	if config := r.ToolConfig; config != nil {
		for _, tool := range config.Tools {
			spec := tool.ToolSpec
			if x.Tools = append(x.Tools, spec.Name); !bedrockName.MatchString(spec.Name) || spec.Description != nil && *spec.Description == "" || spec.InputSchema.JSON["type"] != "object" {
				return "", "invalid toolSpec " + spec.Name
			}
		}
		if _, none := config.ToolChoice["none"]; none || len(x.Tools) == 0 {
			return "", "toolConfig needs a tool, and has no choice of none"
		}
		forced, chosen = config.ToolChoice["tool"].Name, len(config.ToolChoice) > 0
	}
	is := func(family string) bool { return strings.Contains(x.Model, family) }
	thinking, _ := r.AdditionalModelRequestFields["thinking"].(object)
	budget, budgeted := thinking["budget_tokens"].(float64)
	settings := r.InferenceConfig
	switch sampled := settings.Temperature != nil || settings.TopP != nil; {
	case settings.Temperature != nil && *settings.Temperature > 1, is("anthropic.") && settings.Temperature != nil && settings.TopP != nil:
		return "", "invalid temperature"
	case (is("sonnet-5") || is("opus-4-7")) && (sampled || budgeted):
		return "", "this model takes neither sampling settings nor budget_tokens"
	case budgeted && (budget < 1024 || int(budget) >= settings.MaxTokens || sampled || chosen):
		return "", "thinking needs a budget from 1024 to below max_tokens, no sampling settings and no forced tool"
	case x.Schema != "" && (is("amazon.") || is("meta.") || !strings.Contains(x.Schema, `"additionalProperties":false`) || bedrockRefusedSchema.MatchString(x.Schema)):
		return "", "this outputConfig is not supported"
	case x.Stream && len(x.Tools) > 0 && is("meta."):
		return "", "This model doesn't support tool use in streaming mode."
	case len(r.Messages)%2 == 0:
		return "", "a conversation must start and end with a user message"
	}
	return forced, readConverseTurns(x, &r, budgeted)
}

func readConverseTurns(x *exchange, r *converseRequest, thinks bool) string {
	var waiting []Call
	seen, opener := map[string]bool{}, 1 // opener is the assistant's first message since a user last wrote
	for i, turn := range r.Messages {
		m, why := readConverseBlocks(turn.Content, seen)
		m.Role = turn.Role
		answered := func(c Call) bool {
			return slices.ContainsFunc(m.Results, func(r Result) bool { return r.CallID == c.ID })
		}
		switch {
		case why != "":
			return why
		case turn.Role != []string{"user", "assistant"}[i%2] || len(turn.Content) == 0:
			return "roles must alternate, and no message may be empty"
		case len(m.Calls)+len(m.Results) > 0 && r.ToolConfig == nil:
			return "The toolConfig field must be defined when using toolUse and toolResult content blocks."
		case len(m.Results) != len(waiting) || len(slices.DeleteFunc(slices.Clone(waiting), answered)) > 0:
			return fmt.Sprintf("expected toolResult blocks at messages.%d", i)
		case len(m.Results) > 0 && len(m.Results) < len(turn.Content) && strings.Contains(x.Model, "meta."):
			return "conversation blocks and tool result blocks cannot be provided in the same turn"
		case len(m.Files) > 20 || len(m.Files) > 0 && i%2 == 1 || slices.Contains(m.Files, "application/pdf") && m.Text == "":
			return "files belong in a user's message, at most 20, and documents need a text"
		}
		if waiting = m.Calls; len(m.Results) > 0 {
			x.Messages, m.Results = append(x.Messages, Message{Role: "tool", Results: m.Results}), nil
			if m.Text == "" && len(m.Files) == 0 {
				continue
			}
		} else if i%2 == 0 {
			opener = i + 1
		}
		x.Messages = append(x.Messages, m)
	}
	if thinks && opener < len(r.Messages) && r.Messages[opener].Content[0].ReasoningContent == nil {
		return "when thinking is enabled, the assistant's turn must start with a thinking block"
	}
	return ""
}

// readConverseBlocks notes in seen the call ids and document names, which must be unique.
func readConverseBlocks(blocks []converseBlock, seen map[string]bool) (m Message, why string) {
	fresh := func(name string) bool {
		defer func() { seen[name] = true }()
		return !seen[name]
	}
	for i, b := range blocks {
		switch use, result, thought := b.ToolUse, b.ToolResult, b.ReasoningContent; {
		case use != nil && bedrockName.MatchString(use.ToolUseID) && bedrockName.MatchString(use.Name) && bytes.HasPrefix(use.Input, []byte("{")) && fresh(use.ToolUseID):
			m.Calls = append(m.Calls, Call{ID: use.ToolUseID, Name: use.Name, Arguments: string(use.Input)})
		case result != nil && i == len(m.Results) && len(result.Content) == 1 && strings.TrimSpace(result.Content[0].Text) != "":
			m.Results = append(m.Results, Result{CallID: result.ToolUseID, Text: result.Content[0].Text})
		case thought != nil && (len(thought.RedactedContent) > 0 || thought.ReasoningText.Signature == bedrockSignature(thought.ReasoningText.Text)):
			m.Reasoning += thought.ReasoningText.Text
		case b.Image != nil && slices.Contains([]string{"png", "jpeg", "gif", "webp"}, b.Image.Format):
			m.Files = append(m.Files, "image/"+b.Image.Format)
		case b.Document != nil && bedrockDocumentName.MatchString(b.Document.Name) && fresh(b.Document.Name):
			m.Files = append(m.Files, "application/"+b.Document.Format)
		case strings.TrimSpace(b.Text) != "":
			m.Text += b.Text
		default:
			return m, fmt.Sprintf("content block %d is blank or invalid", i)
		}
	}
	return m, ""
}
