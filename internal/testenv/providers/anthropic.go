package providers

import (
	"net/http"
	"strings"
)

func anthropicError(kind, message string) object {
	return object{"type": "error", "error": object{"type": kind, "message": message}, "request_id": "req_1"}
}

func serveAnthropic(x *exchange) {
	body := decodeLoose(x.Body)
	x.Model, x.Stream = body.text("model"), body.at("stream").v == true
	var o objections
	o.when(x.Header.Get("Anthropic-Version") == "", "anthropic-version: header is required")
	switch route := x.r.Method + " " + x.Path; {
	case x.Header.Get("X-Api-Key") != Key:
		x.refuse(http.StatusUnauthorized, "wrong key", anthropicError("authentication_error", "invalid x-api-key"))
		return
	case route == "GET /v1/models":
		x.Kind = "models"
	case route == "POST /v1/messages":
		x.readAnthropicTurns(body, &o)
		x.checkAnthropicSettings(body, &o)
	default:
		x.refuse(http.StatusNotFound, "no such path", anthropicError("not_found_error", "Not found"))
		return
	}
	if o.first != "" {
		x.refuse(http.StatusBadRequest, o.first, anthropicError("invalid_request_error", o.first))
		return
	}
	x.writeAnthropic(x.accept())
}

func (x *exchange) readAnthropicTurns(body loose, o *objections) {
	x.System = body.text("system")
	for _, b := range body.list("system") {
		x.System += b.text("text")
	}
	used := map[string]bool{}
	for _, turn := range body.list("messages") {
		m, last := Message{Role: turn.text("role"), Text: turn.text("content")}, ""
		o.when(m.Role != "user" && m.Role != "assistant", "unexpected role %q", m.Role)
		o.when(m.Text == "" && len(turn.list("content")) == 0, "messages must have non-empty content")
		for _, b := range turn.list("content") {
			switch last = b.text("type"); last {
			case "text":
				m.Text += b.text("text")
				o.when(strings.TrimSpace(b.text("text")) == "", "text content blocks must contain non-whitespace text")
			case "thinking":
				m.Reasoning += b.text("thinking")
				o.when(!b.has("thinking") || b.text("signature") != signatureOf("anthropic", b.text("thinking")), "Invalid signature in thinking block")
			case "tool_use":
				id := b.text("id")
				m.Calls = append(m.Calls, Call{id, b.text("name"), b.encoded("input")})
				o.when(!plainName.MatchString(id) || used[id], "tool_use ids must be plain and unique: %q", id)
				o.when(b.at("input").fields() == nil, "tool_use.input must be a dictionary")
				used[id] = true
			case "tool_result":
				o.when(m.Text != "" || m.Files != nil, "tool_result blocks must come first")
				x.addResult(Result{b.text("tool_use_id"), b.text("content")})
			default:
				m.Files = append(m.Files, b.text("source", "media_type"))
				o.when((last == "document") != (b.text("source", "media_type") == "application/pdf"), "wrong media type for a block of type %s", last)
			}
		}
		if o.when(last == "thinking", "the final block of a message cannot be thinking"); last != "tool_result" {
			x.Messages = append(x.Messages, m)
		}
	}
	o.when(len(x.Messages) == 0, "messages: at least one message is required")
	o.checkPairs(x.Messages)
}

func (x *exchange) checkAnthropicSettings(body loose, o *objections) {
	newest := inFamily(x.Model, "claude-sonnet-5", "claude-opus-4-7")
	adaptive := newest || inFamily(x.Model, "claude-sonnet-4-6", "claude-opus-4-6")
	mode, budget := body.text("thinking", "type"), body.number("thinking", "budget_tokens")
	thinks := mode != "disabled" && (mode != "" || inFamily(x.Model, "claude-sonnet-5"))
	temperature, _ := body.at("temperature").v.(float64)
	o.when(body.number("max_tokens") < 1, "max_tokens: Field required")
	o.when(temperature > 1 || body.has("temperature") && body.has("top_p"), "temperature must be from 0 to 1, and not beside top_p")
	o.when((newest || thinks) && body.has("temperature", "top_p", "top_k"), "sampling parameters are not supported here")
	o.when(mode == "enabled" && (newest || budget < 1024 || budget >= body.number("max_tokens")), "invalid budget_tokens")
	o.when(mode == "adaptive" && !adaptive, "adaptive thinking is not supported on this model")
	choice := body.text("tool_choice", "type")
	o.when(thinks && (choice == "any" || choice == "tool"), "thinking may not be enabled when tool_choice forces tool use")
	o.when(strings.Count(string(x.Body), `"cache_control"`) > 4, "at most 4 blocks may have cache_control")
	if n := len(x.Messages); n > 0 {
		o.when(adaptive && x.Messages[n-1].Role == "assistant", "this model does not support assistant message prefill")
		o.when(mode == "enabled" && n == 3 && x.Messages[2].Role == "tool" && x.Messages[1].Reasoning == "", "the assistant's turn must start with a thinking block")
	}
	for _, tool := range body.list("tools") {
		x.Tools = append(x.Tools, tool.text("name"))
		o.when(!plainName.MatchString(tool.text("name")) || tool.text("input_schema", "type") != "object", "invalid tool %q", tool.text("name"))
	}
	x.Schema = body.encoded("output_config", "format", "schema")
	body.at("output_config", "format", "schema").walk(func(schema loose) {
		o.when(schema.text("type") == "object" && schema.at("additionalProperties").v != false, "additionalProperties must be false")
		o.when(schema.has("minimum", "maximum", "multipleOf", "minLength", "maxLength", "oneOf") || schema.text("$ref") == "#", "the schema has an unsupported keyword")
	})
}
