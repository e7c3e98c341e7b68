package openai

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// lenient spares the decoder its bookkeeping of names, and turns a broken character into U+FFFD.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// chunk is one event of a stream, or a whole answer.
type chunk struct {
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage"`
	Groq    struct {
		Usage *usage `json:"usage"`
	} `json:"x_groq"`
	Error any `json:"error"`
	// Message is an error without its wrapper, as Mistral and vLLM send it.
	Message any `json:"message"`
}

type choice struct {
	Index        int    `json:"index"`
	Delta        speech `json:"delta"`
	Message      speech `json:"message"`
	FinishReason string `json:"finish_reason"`
	Error        any    `json:"error"`
}

type speech struct {
	Content content `json:"content"`
	Refusal string  `json:"refusal"`
}

type usage struct {
	Input  uint32 `json:"prompt_tokens"`
	Output uint32 `json:"completion_tokens"`
	Total  uint32 `json:"total_tokens"`
}

// content is a string or, from Mistral's reasoning models, a list of parts of which some are thoughts.
type content string

// UnmarshalJSONFrom keeps the text.
func (c *content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, (*string)(c))
	}
	var parts []part
	err := json.UnmarshalDecode(dec, &parts)
	var text strings.Builder
	for _, p := range parts {
		if p.Type == "text" {
			text.WriteString(p.Text)
		}
	}
	*c = content(text.String())
	return err
}

// answer gathers what the chunks of one reply say.
type answer struct {
	call *provider.Call
	emit func(string) bool
	room int // bytes of text that may still come

	chunk   chunk // reused, to keep its list of choices
	spoke   bool
	refusal strings.Builder
	reason  string
	usage   usage
}

func (a *answer) add(data []byte) error {
	c := &a.chunk
	*c = chunk{Choices: c.Choices[:0]}
	if err := json.Unmarshal(data, c, lenient); err != nil {
		return a.call.Fault(provider.Broken, "the server sent something other than a chat answer: %s", data)
	}
	if c.Error != nil || (c.Message != nil && len(c.Choices) == 0) {
		return reported(a.call, data)
	}
	// Servers that count in every chunk send running totals.
	if counted := cmp.Or(c.Usage, c.Groq.Usage); counted != nil && *counted != (usage{}) {
		a.usage = *counted
	}
	for i := range c.Choices {
		if c.Choices[i].Index == 0 {
			return a.addChoice(&c.Choices[i])
		}
	}
	return nil
}

func (a *answer) addChoice(c *choice) error {
	if c.Error != nil {
		return describe(a.call, c.Error, "")
	}
	said := c.Delta
	if !a.spoke { // Some servers repeat the whole message at the end of a stream.
		said = cmp.Or(said, c.Message)
	}
	if a.room -= len(said.Content) + len(said.Refusal); a.room < 0 {
		return a.call.TooLarge()
	}
	a.reason = cmp.Or(c.FinishReason, a.reason)
	a.refusal.WriteString(said.Refusal)
	if said.Content == "" {
		return nil
	}
	if a.spoke = true; !a.emit(string(said.Content)) {
		return errAbandoned
	}
	return nil
}

// finish judges an answer that has ended. An ending that it does not know is a failure, since the text may be incomplete.
func (a *answer) finish() (*modelv1.ChatChunk, error) {
	if a.refusal.Len() > 0 {
		return nil, a.call.Fault(provider.Refused, "the model refused: %s", a.refusal.String())
	}
	counted := &modelv1.Usage{InputTokens: a.usage.Input, OutputTokens: a.usage.Output, TotalTokens: cmp.Or(a.usage.Total, a.usage.Input+a.usage.Output)}
	switch strings.ToLower(a.reason) {
	case "stop", "eos", "eos_token", "end_turn", "stop_sequence":
		if !a.spoke {
			return nil, a.call.Fault(provider.Empty, "the answer is empty")
		}
		return provider.Finish(provider.FinishStop, counted), nil
	case "length", "max_tokens", "model_length":
		return provider.Finish(provider.FinishLength, counted), nil
	case "content_filter":
		return nil, a.call.Fault(provider.Refused, "the provider's content filter stopped the answer")
	case "tool_calls", "function_call":
		return nil, a.call.Fault(provider.Rejected, "the model called a tool, and this call runs none")
	default:
		return nil, a.call.Fault(provider.Broken, "the answer ended with the reason %q", a.reason)
	}
}
