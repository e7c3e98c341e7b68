package gemini

import (
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

func (m *Model) encode(req *modelv1.ChatRequest, names *provider.Names) ([]byte, error) {
	options, err := m.endpoint.Options(req, "contents", "systemInstruction")
	if err != nil {
		return nil, err
	}
	config := m.sampling(req)
	body := object{"generationConfig": config}
	if err := m.offerTools(body, req, names); err != nil {
		return nil, err
	}
	system, contents, err := m.history(req.GetMessages(), names)
	if err != nil {
		return nil, err
	}
	enforced, err := m.enforceJSON(config, req)
	if err != nil {
		return nil, err
	}
	if wantsJSON(req) && !enforced {
		system = append(system, textPart(provider.JSONInstruction(req.GetOutputSchemaJson())))
	}
	if len(system) > 0 {
		body["systemInstruction"] = content{Parts: system}
	}
	body["contents"] = contents
	return provider.EncodeSections(body, options, "generationConfig")
}

func (m *Model) sampling(req *modelv1.ChatRequest) object {
	config := object{}
	if req.MaxTokens != nil {
		config["maxOutputTokens"] = req.GetMaxTokens()
	}
	if req.Temperature != nil {
		config["temperature"] = req.GetTemperature()
	}
	if req.TopP != nil {
		config["topP"] = req.GetTopP()
	}
	if len(req.GetStop()) > 0 {
		config["stopSequences"] = req.GetStop()
	}
	if effort := req.GetReasoningEffort(); effort != "" && (!m.early() || m.is("gemini-2.5")) {
		config["thinkingConfig"] = m.thinking(effort)
	}
	return config
}

// thinking gives the nearest setting that the model has. Pro models cannot stop thinking, nor can any from Gemini 3 on.
func (m *Model) thinking(effort string) object {
	config, pro := object{"includeThoughts": effort != "none"}, strings.Contains(m.id, "-pro")
	if m.early() {
		budget := map[string]int{"minimal": 512, "low": 1024, "medium": 8192, "high": 24576, "xhigh": 24576}[effort]
		if pro {
			budget = max(budget, 128)
		}
		config["thinkingBudget"] = budget
		return config
	}
	switch {
	case effort == "xhigh", effort == "medium" && m.is("gemini-3-pro"):
		effort = "high"
	case (effort == "none" || effort == "minimal") && pro:
		effort = "low"
	case effort == "none":
		effort = "minimal"
	}
	config["thinkingLevel"] = strings.ToUpper(effort)
	return config
}

func (m *Model) offerTools(body object, req *modelv1.ChatRequest, names *provider.Names) error {
	if len(req.GetTools()) == 0 {
		return nil
	}
	declarations := make([]object, len(req.GetTools()))
	for i, tool := range req.GetTools() {
		schema, err := m.endpoint.Parameters(tool)
		if err != nil {
			return err
		}
		declarations[i] = object{"name": names.Tool(tool.GetName()), "description": tool.GetDescription(), "parametersJsonSchema": provider.Raw(provider.Reshape(schema, accepted))}
	}
	body["tools"] = []object{{"functionDeclarations": declarations}}
	switch mode, name := provider.ToolChoice(req); mode {
	case "none":
		body["toolConfig"] = object{"functionCallingConfig": object{"mode": "NONE"}}
	case "required":
		body["toolConfig"] = object{"functionCallingConfig": object{"mode": "ANY"}}
	case "tool":
		body["toolConfig"] = object{"functionCallingConfig": object{"mode": "ANY", "allowedFunctionNames": []string{names.Tool(name)}}}
	}
	return nil
}

func wantsJSON(req *modelv1.ChatRequest) bool {
	return req.GetOutputSchemaJson() != "" || req.GetJsonObject()
}

// enforceJSON reports whether the API will hold the answer to the form asked for. It cannot beside
// a forced call, beside any tool before Gemini 3, or for a schema that refers to itself.
func (m *Model) enforceJSON(config object, req *modelv1.ChatRequest) (bool, error) {
	mode, _ := provider.ToolChoice(req)
	if !wantsJSON(req) || len(req.GetTools()) > 0 && (m.early() || mode == "required" || mode == "tool") {
		return false, nil
	}
	config["responseMimeType"] = "application/json"
	if req.GetOutputSchemaJson() == "" {
		return false, nil
	}
	schema, err := m.endpoint.ParseObject("output_schema_json", req.GetOutputSchemaJson())
	if err != nil || provider.RefersToItself(schema) {
		return false, err
	}
	config["responseJsonSchema"] = provider.Raw(provider.Reshape(schema, accepted))
	return true, nil
}

// accepted keeps a keyword, or its nearest form, if Gemini takes it.
func accepted(in, out *value.Object, keyword string, setting value.Value) {
	_, refers := in.Get("$ref")
	_, text := setting.(string)
	switch {
	case keyword == "$schema", keyword == "exclusiveMinimum", keyword == "exclusiveMaximum":
	case refers && !strings.HasPrefix(keyword, "$") && keyword != "definitions":
	case keyword == "const" && text:
		out.Set("type", "string").Set("enum", []value.Value{setting})
	default:
		out.Set(keyword, setting)
	}
}
