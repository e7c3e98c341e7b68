package openai

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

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
	// Usage is where Kimi puts a stream's.
	Usage *usage `json:"usage"`
}

type speech struct {
	Content          content    `json:"content"`
	Reasoning        string     `json:"reasoning"`
	ReasoningContent string     `json:"reasoning_content"`
	Details          []object   `json:"reasoning_details"`
	Refusal          string     `json:"refusal"`
	Calls            []fragment `json:"tool_calls"`
}

func (s *speech) thought() string { return cmp.Or(s.ReasoningContent, s.Reasoning, s.Content.thought) }

// wordsOnly reports whether there is nothing but text and reasoning.
func (s *speech) wordsOnly() bool { return len(s.Calls) == 0 && len(s.Details) == 0 && s.Refusal == "" }

func (s *speech) empty() bool { return s.wordsOnly() && s.Content.text == "" && s.thought() == "" }

// fragment is a tool call, or a piece of one.
type fragment struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
}

// arguments are a string of JSON or, from some servers, the object itself.
type arguments string

// UnmarshalJSONFrom takes both.
func (a *arguments) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return json.UnmarshalDecode(dec, (*string)(a))
	}
	raw, err := dec.ReadValue()
	*a = arguments(raw)
	return err
}

// content is a string or, from Mistral's reasoning models, a list of parts of which some are thoughts.
type content struct {
	text, thought string
}

// UnmarshalJSONFrom takes both.
func (c *content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, &c.text)
	}
	var parts []struct {
		Text     string  `json:"text"`
		Thinking content `json:"thinking"`
	}
	err := json.UnmarshalDecode(dec, &parts)
	var text, thought []byte
	for _, p := range parts {
		text, thought = append(text, p.Text...), append(thought, p.Thinking.text...)
	}
	c.text, c.thought = string(text), string(thought)
	return err
}

// usage has the fields of every API here; a server fills one set.
type usage struct {
	Prompt            uint32       `json:"prompt_tokens"`
	Completion        uint32       `json:"completion_tokens"`
	PromptDetails     usageDetails `json:"prompt_tokens_details"`
	CompletionDetails usageDetails `json:"completion_tokens_details"`
	Input             uint32       `json:"input_tokens"`
	Output            uint32       `json:"output_tokens"`
	InputDetails      usageDetails `json:"input_tokens_details"`
	OutputDetails     usageDetails `json:"output_tokens_details"`
	Total             uint32       `json:"total_tokens"`
	CacheHits         uint32       `json:"prompt_cache_hit_tokens"`
	Cached            uint32       `json:"cached_tokens"`
}

type usageDetails struct {
	Cached     uint32 `json:"cached_tokens"`
	CacheWrite uint32 `json:"cache_write_tokens"`
	Reasoning  uint32 `json:"reasoning_tokens"`
}

func (u *usage) neutral() *modelv1.Usage {
	in, out := cmp.Or(u.Prompt, u.Input), cmp.Or(u.Completion, u.Output)
	read := cmp.Or(u.PromptDetails, u.InputDetails)
	return &modelv1.Usage{
		InputTokens: in, OutputTokens: out, TotalTokens: max(u.Total, in+out),
		CacheReadTokens: cmp.Or(read.Cached, u.CacheHits, u.Cached), CacheWriteTokens: read.CacheWrite,
		ReasoningTokens: cmp.Or(u.CompletionDetails.Reasoning, u.OutputDetails.Reasoning),
	}
}
