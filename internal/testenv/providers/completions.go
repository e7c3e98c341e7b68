package providers

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	mistralCallID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
	mistralFields = strings.Fields(`model messages stream temperature top_p max_tokens stop random_seed response_format
		tools tool_choice parallel_tool_calls presence_penalty frequency_penalty n reasoning_effort safe_prompt`)
)

func (x *exchange) readCompletion(body loose, o *objections) func(Reply) {
	api := x.server.API
	thinks := (api == "deepseek" && x.Model != "deepseek-chat" || api == "kimi") && body.text("thinking", "type") != "disabled"
	for _, m := range body.list("messages") {
		x.readCompletionMessage(m, thinks, o)
	}
	o.when(len(body.list("messages")) == 0, "messages is required")
	o.checkPairs(x.Messages)
	for _, tool := range body.list("tools") {
		x.addFunction(tool.at("function"), o)
	}
	o.when(len(x.Tools) == 0 && body.has("tools", "tool_choice", "parallel_tool_calls"), "tools must not be empty")
	o.when(body.has("stream_options") && !x.Stream, "stream_options is only allowed with stream")
	x.checkFormat(body.text("response_format", "type"), body.at("response_format", "json_schema"), o)

	forced := body.has("tool_choice") && body.text("tool_choice") != "auto" && body.text("tool_choice") != "none"
	o.when(forced && (thinks || api == "kimi"), "this tool_choice is not supported")
	switch api {
	case "openai":
		reasons := x.checkReasoner(body, body.text("reasoning_effort"), o)
		o.when(body.has("max_tokens") && inFamily(x.Model, "o1", "o3", "o4", "gpt-5"), "use max_completion_tokens instead of max_tokens")
		o.when(reasons && len(x.Tools) > 0 && inFamily(x.Model, "gpt-5.4", "gpt-5.5", "gpt-5.6"), "function tools with reasoning need /v1/responses")
		o.when(strings.HasSuffix(x.Model, "-pro") || strings.HasSuffix(x.Model, "-codex"), "this model is only supported in /v1/responses")
	case "mistral":
		for name := range body.fields() {
			o.when(!slices.Contains(mistralFields, name), "Extra inputs are not permitted: %s", name)
		}
	case "kimi":
		o.when(body.has("temperature") && body.at("temperature").v != 1.0, "invalid temperature: only 1 is allowed for this model")
	case "deepseek":
		o.when(x.Schema != "", "This response_format type is unavailable now")
	case "qwen":
		o.when(!x.Stream && body.at("enable_thinking").v != false, "enable_thinking must be set to false for non-streaming calls")
	}
	return func(reply Reply) { x.writeCompletion(reply, body.at("stream_options", "include_usage").v == true) }
}

func (x *exchange) readCompletionMessage(m loose, thinks bool, o *objections) {
	api := x.server.API
	read := Message{Role: m.text("role"), Text: m.text("content"), Reasoning: cmp.Or(m.text("reasoning_content"), m.text("reasoning"))}
	for _, part := range m.list("content") {
		if read.Text += part.text("text"); part.text("type") != "text" {
			read.Files = append(read.Files, mediaTypeOf(part.text("image_url", "url")+part.text("file", "file_data")))
		}
	}
	for _, call := range m.list("tool_calls") {
		id := call.text("id")
		read.Calls = append(read.Calls, Call{id, call.text("function", "name"), call.text("function", "arguments")})
		o.when(id == "" || api == "openai" && len(id) > 40 || api == "mistral" && !mistralCallID.MatchString(id), "invalid tool call id %q", id)
	}
	for _, detail := range m.list("reasoning_details") {
		read.Reasoning += detail.text("text")
		o.when(api != "openrouter" || detail.text("signature") != signatureOf(api, detail.text("text")), "invalid signature in reasoning_details")
	}
	o.when(thinks && read.Calls != nil && (!m.has("reasoning_content") || api == "kimi" && read.Reasoning == ""), "reasoning_content must be passed back")
	o.when(slices.Contains([]string{"mistral", "groq", "llama"}, api) && m.has("reasoning_content"), "reasoning_content is not permitted")
	o.when(api == "mistral" && read.Role == "user" && len(x.Messages) > 0 && x.Messages[len(x.Messages)-1].Role == "tool", "Unexpected role 'user' after role 'tool'")
	switch read.Role {
	case "system", "developer":
		x.System += read.Text
	case "tool":
		x.addResult(Result{m.text("tool_call_id"), read.Text})
	default:
		o.when(read.Role == "assistant" && read.Text == "" && read.Calls == nil, "an assistant message needs content or tool_calls")
		x.Messages = append(x.Messages, read)
	}
}

func (x *exchange) addFunction(function loose, o *objections) {
	name := function.text("name")
	x.Tools = append(x.Tools, name)
	o.when(!plainName.MatchString(name), "invalid function name %q", name)
	o.when(function.has("parameters") && function.text("parameters", "type") != "object", "the parameters of %s must be an object", name)
}

// checkReasoner applies the rules of OpenAI's models, and reports whether this one will reason.
func (x *exchange) checkReasoner(body loose, effort string, o *objections) bool {
	reasons := effort != "none" && (effort != "" || x.Model == "gpt-5" || inFamily(x.Model, "o1", "o3", "o4", "gpt-5-", "gpt-5.5", "gpt-5.6"))
	o.when(effort != "" && inFamily(x.Model, "gpt-4"), "Unrecognized request argument: reasoning_effort")
	o.when(effort == "none" && inFamily(x.Model, "o1", "o3", "o4", "gpt-5-"), "reasoning_effort does not support none with this model")
	o.when(reasons && body.has("temperature", "top_p", "presence_penalty", "frequency_penalty"), "sampling parameters are not supported with this model")
	return reasons
}

func (x *exchange) checkFormat(kind string, format loose, o *objections) {
	x.Schema = format.encoded("schema")
	said := x.System
	for _, m := range x.Messages {
		said += m.Text
	}
	o.when(kind == "json_object" && !strings.Contains(strings.ToLower(said), "json"), "messages must contain the word 'json'")
	if format.at("strict").v != true {
		return
	}
	o.when(format.text("schema", "type") != "object" || format.at("schema").has("anyOf"), "a strict schema's root must be an object")
	format.at("schema").walk(func(schema loose) {
		o.when(schema.has("allOf", "oneOf", "not", "if"), "a strict schema has a keyword that is not permitted")
		o.when(schema.text("type") == "object" && (schema.at("additionalProperties").v != false || len(schema.list("required")) != len(schema.at("properties").fields())),
			"a strict schema must require every property and admit no others")
	})
}
