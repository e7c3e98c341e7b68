package providers

import (
	"cmp"
	"fmt"
	"net/http"
)

func (x *exchange) writeCompletion(reply Reply, usageAsked bool) {
	api := x.server.API
	usage := object{"prompt_tokens": reply.InputTokens, "completion_tokens": reply.OutputTokens, "total_tokens": reply.InputTokens + reply.OutputTokens}
	reason := "stop"
	switch {
	case reply.Length:
		reason = "length"
	case len(reply.Calls) > 0 && api != "ollama":
		reason = "tool_calls"
	}
	if !x.Stream {
		message := x.thinking(reply.Reasoning, reply.Reasoning)
		if parts, ok := message["content"].([]object); ok {
			message["content"] = append(parts, object{"type": "text", "text": reply.Text})
		} else {
			message["content"] = reply.Text
		}
		var calls []object
		for i, call := range reply.Calls {
			calls = append(calls, x.completionCall(call, i, call.Arguments))
		}
		if message["role"], message["tool_calls"] = "assistant", calls; reply.Refusal {
			message["refusal"] = reply.Message
		}
		x.json(http.StatusOK, object{"choices": []object{{"index": 0, "message": message, "finish_reason": reason}}, "usage": usage})
		return
	}
	x.streamCompletion(reply)
	if x.interrupted(reply) {
		return
	}
	if reply.ErrorUnder200 {
		x.event("", x.compatibleError("server_error", reply.Message))
		return
	}
	last := object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}}
	switch api {
	case "groq", "llama":
		last["x_groq"], usageAsked = object{"usage": usage}, false
	case "mistral":
		last["usage"] = usage
	}
	if x.event("", last); usageAsked {
		x.event("", object{"choices": []object{}, "usage": usage})
	}
	_, _ = fmt.Fprint(x.w, "data: [DONE]\n\n")
}

func (x *exchange) streamCompletion(reply Reply) {
	send := func(delta object) { x.event("", object{"choices": []object{{"index": 0, "delta": delta}}}) }
	if send(object{"role": "assistant", "content": ""}); x.server.API == "openrouter" {
		_, _ = fmt.Fprint(x.w, ": OPENROUTER PROCESSING\n\n")
	}
	for _, word := range words(reply.Reasoning) {
		send(x.thinking(word, ""))
	}
	if reply.Reasoning != "" {
		send(x.thinking("", reply.Reasoning))
	}
	for _, word := range words(reply.Text) {
		send(object{"content": word})
	}
	if reply.Refusal {
		send(object{"refusal": reply.Message})
	}
	for i, call := range reply.Calls {
		if x.server.API == "ollama" { // Whole calls, all with the index 0.
			send(object{"tool_calls": []object{x.completionCall(call, i, call.Arguments)}})
			continue
		}
		first := x.completionCall(call, i, "")
		first["index"] = i
		send(object{"tool_calls": []object{first}})
		for _, word := range words(call.Arguments) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": word}}}})
		}
	}
}

func (x *exchange) completionCall(call Call, i int, arguments string) object {
	format := cmp.Or(map[string]string{"mistral": "m%08d", "kimi": "functions.f:%d"}[x.server.API], "call_%d")
	return object{"index": 0, "id": x.callID(call, i, format), "type": "function", "function": object{"name": call.Name, "arguments": arguments}}
}

// thinking returns the fields in which this server sends reasoning, with a signature over signed if it makes any.
func (x *exchange) thinking(text, signed string) object {
	switch api := x.server.API; {
	case text == "" && signed == "":
		return object{}
	case api == "openrouter":
		detail := object{"type": "reasoning.text", "index": 0, "text": text}
		if signed != "" {
			detail["signature"] = signatureOf(api, signed)
		}
		return object{"reasoning": text, "reasoning_details": []object{detail}}
	case api == "mistral":
		return object{"content": []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": text}}}}}
	case api == "deepseek", api == "kimi", api == "qwen":
		return object{"reasoning_content": text}
	default:
		return object{"reasoning": text}
	}
}
