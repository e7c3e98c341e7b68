package openai

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

type object = map[string]any

var withUsage = jsontext.Value(`{"include_usage":true}`)

// request is a chat request on its way to one model. It sends no setting
// that the caller left out, since models refuse those that they lack.
type request struct {
	*Model

	req     *modelv1.ChatRequest
	names   *provider.Names
	options *value.Object
	effort  string
	reasons bool
	// instructions are added to the system's text, and mustCall says that the server may not enforce the tool choice.
	instructions []string
	mustCall     bool
}

func (m *Model) newRequest(req *modelv1.ChatRequest) (*request, error) {
	options, err := m.endpoint.Options(req, "model", "messages", "input")
	r := &request{Model: m, req: req, options: options, names: provider.NewNames(req, m.quirks.ids)}
	r.effort, r.reasons = m.traits.Effort(req.GetReasoningEffort())
	if effort, _ := options.Get("reasoning_effort"); effort != nil {
		r.reasons = effort != "none"
	}
	return r, err
}

func (r *request) needsResponses() bool {
	return r.endpoint.Connection.Type == "openai" &&
		(r.traits.Responses || r.traits.ToolsNeedResponses && r.reasons && len(r.req.GetTools()) > 0)
}

// completion returns the body for Chat Completions.
func (r *request) completion() ([]byte, error) {
	body := object{"model": r.id}
	r.addStream(body)
	r.addSampling(body)
	if r.req.MaxTokens != nil && !r.hasOption("max_tokens") && !r.hasOption("max_completion_tokens") {
		body[r.maxTokensField()] = r.req.GetMaxTokens()
	}
	if len(r.req.GetStop()) > 0 {
		body["stop"] = r.req.GetStop()
	}
	if r.effort != "" && r.quirks.effort != nil {
		r.quirks.effort(body, r.effort)
	} else if r.effort != "" {
		body["reasoning_effort"] = r.effort
	}
	if err := r.addTools(body, func(fields object) object { return object{"type": "function", "function": fields} }); err != nil {
		return nil, err
	}
	switch schema, anyJSON, err := r.format(); {
	case err != nil:
		return nil, err
	case schema != nil:
		body["response_format"] = object{"type": "json_schema", "json_schema": schema}
	case anyJSON:
		body["response_format"] = object{"type": "json_object"}
	}
	messages, err := r.messages()
	if err != nil {
		return nil, err
	}
	body["messages"] = messages
	return provider.Encode(body, r.options)
}

func (r *request) hasOption(name string) bool {
	option, _ := r.options.Get(name)
	return option != nil
}

// addStream asks for a stream unless only the whole answer is wanted, which is then much cheaper to read.
func (r *request) addStream(body object) {
	stream := !r.req.GetWhole() || r.quirks.streamsOnly
	if option, set := r.options.Get("stream"); set {
		stream = option == true
	}
	switch {
	case stream && r.quirks.countsUnasked:
		body["stream"] = true
	case stream:
		body["stream"], body["stream_options"] = true, withUsage
	case r.quirks.streamsOnly:
		r.effort = "none"
	}
}

// addSampling leaves out what the model would refuse, so that one request suits all the models of a fallback.
func (r *request) addSampling(body object) {
	if r.traits.FixedSampling || r.traits.OpenAIReasoner && r.reasons {
		for _, name := range []string{"temperature", "top_p", "presence_penalty", "frequency_penalty"} {
			if r.hasOption(name) {
				r.options.Set(name, nil)
			}
		}
		return
	}
	if r.req.Temperature != nil {
		body["temperature"] = r.req.GetTemperature()
	}
	if r.req.TopP != nil {
		body["top_p"] = r.req.GetTopP()
	}
}

// maxTokensField picks a name: OpenAI's reasoning models refuse the old one, and Mistral and Ollama do not know the new one.
func (m *Model) maxTokensField() string {
	host := "." + strings.ToLower(m.endpoint.Connection.BaseURL.Hostname())
	if m.traits.OpenAIReasoner || strings.HasSuffix(host, ".api.openai.com") || strings.HasSuffix(host, ".openai.azure.com") {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// format returns the schema that the server is to enforce, or else whether it is to enforce JSON.
func (r *request) format() (schema object, anyJSON bool, err error) {
	text := r.req.GetOutputSchemaJson()
	if text != "" {
		parsed, err := r.endpoint.ParseObject("output_schema_json", text)
		if err != nil {
			return nil, false, err
		}
		if !r.quirks.jsonOnly {
			return namedSchema(parsed), false, nil
		}
	}
	// JSON mode is refused unless a message mentions JSON.
	if anyJSON = text != "" || r.req.GetJsonObject(); anyJSON {
		r.instructions = append(r.instructions, provider.JSONInstruction(text))
	}
	return nil, anyJSON, nil
}
