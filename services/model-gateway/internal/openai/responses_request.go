package openai

import (
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	// responsesSeal marks a reasoning item's encrypted content.
	responsesSeal = "openai"
	// leastOutput is the lowest max_output_tokens that the API takes.
	leastOutput = 16
)

// response returns the body for the Responses API. Nothing is stored at OpenAI; reasoning comes back encrypted instead.
func (r *request) response() ([]byte, error) {
	if len(r.req.GetStop()) > 0 {
		return nil, r.endpoint.Fault(r.id, provider.Unsupported, "this request needs the Responses API, which has no stop sequences; leave stop out")
	}
	body := object{"model": r.id, "stream": !r.req.GetWhole(), "store": false, "include": []string{"reasoning.encrypted_content"}}
	r.addSampling(body)
	if r.req.MaxTokens != nil {
		body["max_output_tokens"] = max(r.req.GetMaxTokens(), leastOutput)
	}
	if effort, _ := r.options.Get("reasoning_effort"); effort != nil {
		r.effort = text(effort)
		r.options.Set("reasoning_effort", nil)
	}
	if r.effort != "" {
		body["reasoning"] = object{"effort": r.effort}
	}
	err := r.addTools(body, func(fields object) object {
		if fields["type"] = "function"; fields["parameters"] != nil {
			fields["strict"] = false // The default here would make every parameter required.
		}
		return fields
	})
	if err != nil {
		return nil, err
	}
	switch schema, anyJSON, err := r.format(); {
	case err != nil:
		return nil, err
	case schema != nil:
		schema["type"] = "json_schema"
		body["text"] = object{"format": schema}
	case anyJSON:
		body["text"] = object{"format": object{"type": "json_object"}}
	}
	var input []object
	if len(r.instructions) > 0 {
		input = append(input, object{"role": "system", "content": strings.Join(r.instructions, "\n\n")})
	}
	for _, turn := range r.req.GetMessages() {
		if input, err = r.appendItems(input, turn); err != nil {
			return nil, err
		}
	}
	body["input"] = input
	return provider.Encode(body, r.options)
}

func (r *request) appendItems(items []object, turn *modelv1.Message) ([]object, error) {
	var content []object
	for _, piece := range turn.GetParts() {
		call, result, sealed := piece.GetToolCall(), piece.GetToolResult(), provider.SealOf(piece, responsesSeal)
		switch p, err := encodePart(piece, turn.GetRole()); {
		case err != nil:
			return nil, err
		case call != nil:
			items = append(items, object{"type": "function_call", "call_id": r.names.Call(call.GetId()),
				"name": r.names.Tool(call.GetName()), "arguments": string(provider.Arguments(call))})
		case result != nil:
			items = append(items, object{"type": "function_call_output", "call_id": r.names.Result(result.GetCallId()), "output": resultText(result)})
		case sealed != nil:
			items = append(items, object{"type": "reasoning", "summary": []object{}, "encrypted_content": string(sealed)})
		case p.Type == "image_url":
			content = append(content, object{"type": "input_image", "image_url": p.Image.URL})
		case p.Type == "file":
			content = append(content, object{"type": "input_file", "filename": p.File.Name, "file_data": p.File.Data})
		case p.Text != "" && turn.GetRole() == "assistant":
			items = append(items, object{"role": "assistant", "content": p.Text})
		case p.Text != "":
			content = append(content, object{"type": "input_text", "text": p.Text})
		}
	}
	if content != nil {
		items = append(items, object{"role": turn.GetRole(), "content": content})
	}
	// Reasoning that led to nothing, as in an answer that was cut off, is refused.
	for len(items) > 0 && items[len(items)-1]["type"] == "reasoning" {
		items = items[:len(items)-1]
	}
	return items, nil
}
