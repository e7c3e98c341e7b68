package openai

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

type chatRequest struct {
	Model               string         `json:"model"`
	Messages            []message      `json:"messages"`
	MaxTokens           *int32         `json:"max_tokens"`
	MaxCompletionTokens *int32         `json:"max_completion_tokens"`
	Temperature         *float64       `json:"temperature"`
	TopP                *float64       `json:"top_p"`
	Stop                texts          `json:"stop"`
	ReasoningEffort     string         `json:"reasoning_effort"`
	Tools               []tool         `json:"tools"`
	ToolChoice          jsontext.Value `json:"tool_choice"`
	ParallelToolCalls   *bool          `json:"parallel_tool_calls"`
	ResponseFormat      responseFormat `json:"response_format"`
	Stream              bool           `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	// Metadata is read only for a flow.
	Metadata jsontext.Value            `json:"metadata"`
	Others   map[string]jsontext.Value `json:",embed"`
}

type tool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters"`
	} `json:"function"`
}

type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Schema jsontext.Value `json:"schema"`
	} `json:"json_schema"`
}

// otherFields says what becomes of the fields that the neutral request has no place for. One with its idle value asks
// for nothing, and is left out because most providers do not know it. Fields that are not listed go to the provider.
var otherFields = map[string]struct {
	idle, refusal string
	ignored       bool
}{
	"n":                 {idle: "1", refusal: "only one choice can be made; send a request for each"},
	"logprobs":          {idle: "false", refusal: "log probabilities are not returned"},
	"top_logprobs":      {idle: "0", refusal: "log probabilities are not returned"},
	"modalities":        {idle: `["text"]`, refusal: "only text can be returned"},
	"audio":             {refusal: "only text can be returned"},
	"store":             {idle: "false", refusal: "completions are not stored"},
	"functions":         {idle: "[]", refusal: "use tools in its place"},
	"function_call":     {refusal: "use tool_choice in its place"},
	"frequency_penalty": {idle: "0"},
	"presence_penalty":  {idle: "0"},
	"logit_bias":        {idle: "{}"},
	"service_tier":      {idle: `"auto"`},
	"user":              {ignored: true},
	"safety_identifier": {ignored: true},
}

func (c *chatRequest) neutral() (_ *modelv1.ChatRequest, err error) {
	req := &modelv1.ChatRequest{
		Model: c.Model, MaxTokens: cmp.Or(c.MaxCompletionTokens, c.MaxTokens), Temperature: c.Temperature, TopP: c.TopP, Stop: c.Stop,
		ReasoningEffort: c.ReasoningEffort, SingleToolCall: c.ParallelToolCalls != nil && !*c.ParallelToolCalls, Whole: !c.Stream,
	}
	if req.Messages, err = conversation(c.Messages); err != nil {
		return nil, err
	}
	for i, t := range c.Tools {
		if t.Type != "function" {
			return nil, within("tools", i, badField("type", `must be "function", not %s`, fault.Quote(t.Type)))
		}
		offered := &modelv1.Tool{Name: t.Function.Name, Description: t.Function.Description}
		if given(t.Function.Parameters) {
			offered.ParametersJson = string(t.Function.Parameters)
		}
		req.Tools = append(req.Tools, offered)
	}
	if req.ToolChoice, err = toolChoice(c.ToolChoice); err != nil {
		return nil, err
	}
	if req.OptionsJson, err = options(c.Others); err != nil {
		return nil, err
	}
	return req, c.ResponseFormat.set(req)
}

func toolChoice(choice jsontext.Value) (string, error) {
	if !given(choice) {
		return "", nil
	}
	var mode string
	if json.Unmarshal(choice, &mode) == nil && (mode == "auto" || mode == "none" || mode == "required") {
		return mode, nil
	}
	var named tool
	if json.Unmarshal(choice, &named) == nil && named.Type == "function" && named.Function.Name != "" {
		return "tool:" + named.Function.Name, nil
	}
	return "", badField("tool_choice", `must be "auto", "none", "required" or {"type": "function", "function": {"name": NAME}}`)
}

func (f responseFormat) set(req *modelv1.ChatRequest) error {
	switch f.Type {
	case "", "text":
	case "json_object":
		req.JsonObject = true
	case "json_schema":
		if f.JSONSchema.Schema.Kind() != '{' {
			return badField("response_format.json_schema.schema", "must be a JSON Schema object")
		}
		req.OutputSchemaJson = string(f.JSONSchema.Schema)
	default:
		return badField("response_format.type", `must be "text", "json_object" or "json_schema", not %s`, fault.Quote(f.Type))
	}
	return nil
}

// schema returns what an answer in this format fits, or "" for any text.
func (f responseFormat) schema() (string, error) {
	var req modelv1.ChatRequest
	if err := f.set(&req); err != nil || !req.GetJsonObject() {
		return req.GetOutputSchemaJson(), err
	}
	return `{"type":"object"}`, nil
}

// options returns the fields to pass on, as a JSON object, or "" for none.
func options(others map[string]jsontext.Value) (string, error) {
	for _, name := range slices.Sorted(maps.Keys(others)) {
		rule := otherFields[name]
		switch v := others[name]; {
		case !given(v), rule.ignored, rule.idle != "" && equals(v, rule.idle):
			delete(others, name)
		case rule.refusal != "":
			return "", badField(name, "%s", rule.refusal)
		}
	}
	if len(others) == 0 {
		return "", nil
	}
	text, err := json.Marshal(others, json.Deterministic(true))
	return string(text), err
}

func equals(v jsontext.Value, canonical string) bool {
	v = v.Clone()
	return v.Canonicalize() == nil && string(v) == canonical
}
