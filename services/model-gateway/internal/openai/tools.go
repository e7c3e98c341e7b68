package openai

import "github.com/headrace-dev/headrace/services/model-gateway/internal/provider"

// addTools offers the tools. The two APIs wrap a function's fields differently.
func (r *request) addTools(body object, wrap func(fields object) object) error {
	offered := r.req.GetTools()
	var choice any
	mode, name := provider.ToolChoice(r.req)
	switch force := r.quirks.force; {
	case mode == "auto":
	case force == forceByChoice, force == forceUnlessThinking && !r.reasons:
		if choice = mode; mode == "tool" {
			choice = wrap(object{"name": r.names.Tool(name)})
		}
	case mode == "none":
		offered = nil
	case force == forceByRequired:
		offered, choice, r.mustCall = provider.ChosenTools(r.req), "required", true
	default:
		offered, r.mustCall = provider.ChosenTools(r.req), true
		r.instructions = append(r.instructions, provider.CallInstruction)
	}
	if len(offered) == 0 {
		return nil
	}
	tools := make([]object, len(offered))
	for i, tool := range offered {
		parameters, err := r.endpoint.Parameters(tool)
		if err != nil {
			return err
		}
		tools[i] = wrap(object{"name": r.names.Tool(tool.GetName()), "description": tool.GetDescription(), "parameters": provider.Raw(parameters)})
	}
	if body["tools"] = tools; choice != nil {
		body["tool_choice"] = choice
	}
	if r.req.GetSingleToolCall() {
		body["parallel_tool_calls"] = false
	}
	return nil
}
