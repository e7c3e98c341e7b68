package openai

import (
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const reasonInvalid = "INVALID_REQUEST"

type object = map[string]any

// encode returns the body of a request. It sends no setting that the caller left out, since models refuse those that they lack.
func (m *Model) encode(req *modelv1.ChatRequest) ([]byte, error) {
	messages, err := encodeMessages(req.GetMessages())
	if err != nil {
		return nil, err
	}
	body := object{"model": m.id, "messages": messages, "stream": true, "stream_options": jsontext.Value(`{"include_usage":true}`)}
	if req.MaxTokens != nil {
		body[m.maxTokensField()] = req.GetMaxTokens()
	}
	if req.Temperature != nil {
		if t := req.GetTemperature(); math.IsNaN(t) || math.IsInf(t, 0) {
			return nil, fault.Invalid(reasonInvalid, "temperature: must be a finite number")
		}
		body["temperature"] = req.GetTemperature()
	}
	if text := req.GetOutputSchemaJson(); text != "" {
		schema, err := m.parseObject("output_schema_json", text)
		if err != nil {
			return nil, err
		}
		body["response_format"] = responseFormat(schema)
	}
	if text := req.GetOptionsJson(); text != "" {
		if err := m.addOptions(body, text); err != nil {
			return nil, err
		}
	}
	return json.Marshal(body, lenient, json.Deterministic(true))
}

// maxTokensField picks a name: OpenAI's reasoning models refuse the old one, and Mistral and Ollama do not know the new one.
func (m *Model) maxTokensField() string {
	host := "." + strings.ToLower(m.endpoint.Connection.BaseURL.Hostname())
	if strings.HasSuffix(host, ".api.openai.com") || strings.HasSuffix(host, ".openai.azure.com") {
		return "max_completion_tokens"
	}
	for _, family := range []string{"o1", "o3", "o4", "gpt-5"} {
		if rest, ok := strings.CutPrefix(m.id, family); ok && (rest == "" || rest[0] == '-' || rest[0] == '.') {
			return "max_completion_tokens"
		}
	}
	return "max_tokens"
}

// addOptions lays the caller's own fields over the request. A null takes a field away.
func (m *Model) addOptions(body object, text string) error {
	options, err := m.parseObject("options_json", text)
	if err != nil {
		return err
	}
	if stream, _ := options.Get("stream"); stream == false {
		delete(body, "stream_options")
	}
	for _, name := range []string{"max_tokens", "max_completion_tokens"} {
		if limit, _ := options.Get(name); limit != nil {
			delete(body, m.maxTokensField())
		}
	}
	for name, option := range options.All() {
		switch {
		case name == "model" || name == "messages":
			return fault.Invalid(reasonInvalid, "options must not set %q, which is a field of its own", name)
		case option == nil:
			delete(body, name)
		default:
			body[name] = jsontext.Value(value.JSON(option))
		}
	}
	return nil
}

func (m *Model) parseObject(field, text string) (*value.Object, error) {
	parsed, err := m.endpoint.Limits.Values().Parse([]byte(text))
	if err != nil {
		return nil, fault.Invalid(reasonInvalid, "%s: %v", field, err)
	}
	fields, ok := parsed.(*value.Object)
	if !ok {
		return nil, fault.Invalid(reasonInvalid, "%s: must be a JSON object, not %s", field, value.TypeName(parsed))
	}
	return fields, nil
}
