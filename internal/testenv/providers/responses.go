package providers

import (
	"net/http"
	"strings"
)

func (x *exchange) readResponse(body loose, o *objections) func(Reply) {
	items := body.list("input")
	for i, item := range items {
		switch item.text("type") {
		case "reasoning":
			o.when(!strings.HasPrefix(item.text("encrypted_content"), "openai") || !item.has("summary"), "the encrypted content could not be verified")
			o.when(i+1 == len(items) || items[i+1].text("role") == "user", "a reasoning item was provided without its following item")
		case "function_call":
			o.when(len(item.text("call_id")) > 64, "call_id is too long")
			if n := len(x.Messages); n == 0 || x.Messages[n-1].Role != "assistant" {
				x.Messages = append(x.Messages, Message{Role: "assistant"})
			}
			last := &x.Messages[len(x.Messages)-1]
			last.Calls = append(last.Calls, Call{item.text("call_id"), item.text("name"), item.text("arguments")})
		case "function_call_output":
			x.addResult(Result{item.text("call_id"), item.text("output")})
		default:
			x.readInputMessage(item, o)
		}
	}
	o.checkPairs(x.Messages)
	for _, tool := range body.list("tools") {
		x.addFunction(tool, o)
	}
	o.when(len(items) == 0, "input is required")
	o.when(body.has("messages", "max_tokens", "max_completion_tokens", "response_format", "reasoning_effort", "stop"), "Unknown parameter")
	o.when(body.has("max_output_tokens") && body.number("max_output_tokens") < 16, "max_output_tokens must be at least 16")
	x.checkReasoner(body, body.text("reasoning", "effort"), o)
	x.checkFormat(body.text("text", "format", "type"), body.at("text", "format"), o)
	return x.writeResponse
}

func (x *exchange) readInputMessage(item loose, o *objections) {
	m := Message{Role: item.text("role"), Text: item.text("content")}
	for _, part := range item.list("content") {
		o.when(strings.HasPrefix(part.text("type"), "input_") == (m.Role == "assistant"), "invalid content type %s", part.text("type"))
		if m.Text += part.text("text"); !part.has("text") {
			m.Files = append(m.Files, mediaTypeOf(part.text("image_url")+part.text("file_data")))
		}
	}
	if m.Role == "system" {
		x.System += m.Text
		return
	}
	x.Messages = append(x.Messages, m)
}

func (x *exchange) writeResponse(reply Reply) {
	send := func(kind string, event object) {
		if event["type"] = kind; x.Stream {
			x.event(kind, event)
		}
	}
	var output []object
	add := func(item object, deltas, text string) {
		for _, word := range words(text) {
			send("response."+deltas+".delta", object{"delta": word})
		}
		output = append(output, item)
		send("response.output_item.done", object{"item": item})
	}
	send("response.created", object{"response": object{"status": "in_progress", "error": nil}})
	if reply.Reasoning != "" {
		add(object{"type": "reasoning", "encrypted_content": signatureOf("openai", reply.Reasoning),
			"summary": []object{{"type": "summary_text", "text": reply.Reasoning}}}, "reasoning_summary_text", reply.Reasoning)
	}
	if reply.Refusal {
		add(object{"type": "message", "content": []object{{"type": "refusal", "refusal": reply.Message}}}, "refusal", reply.Message)
	} else if reply.Text != "" {
		add(object{"type": "message", "content": []object{{"type": "output_text", "text": reply.Text}}}, "output_text", reply.Text)
	}
	for i, call := range reply.Calls {
		add(object{"type": "function_call", "call_id": x.callID(call, i, "call_%d"), "name": call.Name, "arguments": call.Arguments},
			"function_call_arguments", call.Arguments)
	}
	if x.interrupted(reply) {
		return
	}
	status, ended := "completed", object{"output": output, "usage": object{"input_tokens": reply.InputTokens, "output_tokens": reply.OutputTokens}}
	switch {
	case reply.ErrorUnder200:
		status, ended["error"] = "failed", object{"code": "server_error", "message": reply.Message}
	case reply.Length:
		status, ended["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	ended["status"] = status
	if send("response."+status, object{"response": ended}); !x.Stream {
		x.json(http.StatusOK, ended)
	}
}
