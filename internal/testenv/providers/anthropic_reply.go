package providers

import (
	"cmp"
	"encoding/json"
	"net/http"
)

func (x *exchange) writeAnthropic(reply Reply) {
	switch {
	case reply.Quota:
		report := anthropicError("rate_limit_error", reply.Message)
		report["error"].(object)["details"] = object{"error_code": "enforced_spend_limit_reached"}
		x.json(http.StatusTooManyRequests, report)
	case reply.TooLong:
		x.json(http.StatusBadRequest, anthropicError("invalid_request_error", "prompt is too long: 200001 tokens > 200000 maximum"))
	case reply.Status != 0:
		kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
			404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}
		x.json(reply.Status, anthropicError(cmp.Or(kinds[reply.Status], "api_error"), reply.Message))
	case x.Kind == "models":
		x.json(http.StatusOK, object{"data": []object{{"id": x.server.Model}}, "has_more": false})
	default:
		x.writeAnthropicMessage(reply)
	}
}

func (x *exchange) writeAnthropicMessage(reply Reply) {
	send := func(kind string, event object) {
		if event["type"] = kind; x.Stream {
			x.event(kind, event)
		}
	}
	content := []object{}
	add := func(whole, start object, kind, field, text string) {
		index := len(content)
		content, start["type"] = append(content, whole), whole["type"]
		send("content_block_start", object{"index": index, "content_block": start})
		for _, word := range words(text) {
			send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: word}})
		}
		if whole["signature"] != nil {
			send("content_block_delta", object{"index": index, "delta": object{"type": "signature_delta", "signature": whole["signature"]}})
		}
		send("content_block_stop", object{"index": index})
	}
	send("message_start", object{"message": object{"content": content, "usage": object{"input_tokens": reply.InputTokens, "output_tokens": min(1, reply.OutputTokens)}}})
	send("ping", object{})
	if reply.Reasoning != "" {
		add(object{"type": "thinking", "thinking": reply.Reasoning, "signature": signatureOf("anthropic", reply.Reasoning)},
			object{"thinking": ""}, "thinking_delta", "thinking", reply.Reasoning)
	}
	if reply.Text != "" {
		add(object{"type": "text", "text": reply.Text}, object{"text": ""}, "text_delta", "text", reply.Text)
	}
	reason := "end_turn"
	for i, call := range reply.Calls {
		id, input := x.callID(call, i, "toolu_%d"), json.RawMessage("{}")
		if reason = "tool_use"; json.Valid([]byte(call.Arguments)) {
			input = json.RawMessage(call.Arguments)
		}
		add(object{"type": "tool_use", "id": id, "name": call.Name, "input": input},
			object{"id": id, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
	}
	switch {
	case reply.Refusal:
		reason = "refusal"
	case reply.Length:
		reason = "max_tokens"
	}
	switch {
	case x.interrupted(reply):
	case reply.ErrorUnder200 && x.Stream:
		send("error", anthropicError("overloaded_error", reply.Message))
	case reply.ErrorUnder200:
		x.json(http.StatusOK, anthropicError("overloaded_error", reply.Message))
	case x.Stream:
		send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": reply.OutputTokens}})
		send("message_stop", object{})
	default:
		x.json(http.StatusOK, object{"type": "message", "role": "assistant", "content": content, "stop_reason": reason,
			"usage": object{"input_tokens": reply.InputTokens, "output_tokens": reply.OutputTokens}})
	}
}
