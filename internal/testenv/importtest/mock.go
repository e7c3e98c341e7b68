package importtest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

const modelPath = "/models/v1"

// Chat is a model call.
type Chat struct {
	// Model is the name that the flow gave, or "default".
	Model string
	// System is the system prompt, and Prompt the last message of the user.
	System, Prompt string
	// Results holds what tools have returned.
	Results []string
	Body    draft.Any
}

func (b *Bench) serve(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body)
	parsed, _ := value.Parse(raw)
	body := draft.Any{Value: parsed}
	switch r.URL.Path {
	case modelPath + "/chat/completions":
		b.chat(w, body)
		return
	case modelPath + "/embeddings":
		embeddings(w, body)
		return
	}
	b.mu.Lock()
	b.hits = append(b.hits, Hit{Method: r.Method, Target: r.URL.RequestURI(), Body: string(raw), Header: r.Header})
	b.mu.Unlock()
	switch {
	case b.Web != nil:
		r.Body = io.NopCloser(bytes.NewReader(raw))
		b.Web(w, r)
	case r.Method == http.MethodGet && !strings.Contains(r.URL.Path, "api"):
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, "<html><title>A page</title><body><p>The text of a page.</p></body></html>")
	default:
		Reply(w, `{"text": "The text of a reply.", "items": [{"id": 1}]}`)
	}
}

// Reply answers with JSON.
func Reply(w http.ResponseWriter, json string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, json)
}

func readChat(body draft.Any) Chat {
	chat := Chat{Model: body.Get("model").String(), Body: body}
	for _, message := range body.Get("messages").List() {
		text := message.Get("content").String()
		for _, part := range message.Get("content").List() {
			text += part.Get("text").String()
		}
		switch message.Get("role").String() {
		case "system", "developer":
			chat.System += text
		case "user":
			chat.Prompt = text
		case "tool":
			chat.Results = append(chat.Results, text)
		}
	}
	return chat
}

// chat calls every tool that it is offered once, and then answers.
func (b *Bench) chat(w http.ResponseWriter, body draft.Any) {
	chat := readChat(body)
	b.mu.Lock()
	b.chats = append(b.chats, chat)
	b.mu.Unlock()
	message, finish := draft.Fields("role", "assistant"), "stop"
	if tools := body.Get("tools").List(); len(tools) > 0 && len(chat.Results) == 0 {
		var calls []value.Value
		for i, tool := range tools {
			function := draft.Fields("name", tool.Get("function", "name"), "arguments", string(value.JSON(b.Sample("", tool.Get("function", "parameters")))))
			calls = append(calls, draft.Fields("index", value.Int(i), "id", fmt.Sprint("call_", i), "type", "function", "function", function))
		}
		message, finish = message.Set("tool_calls", calls), "tool_calls"
	} else {
		message.Set("content", b.answer(chat))
	}
	completion := func(key string) string {
		choice := draft.Fields("index", 0, key, message, "finish_reason", finish)
		usage := draft.Fields("prompt_tokens", 7, "completion_tokens", 3, "total_tokens", 10)
		return string(value.JSON(draft.Fields("id", "chat", "model", chat.Model, "choices", []value.Value{choice}, "usage", usage)))
	}
	if !body.Get("stream").Bool() {
		Reply(w, completion("message"))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", completion("delta"))
}

func (b *Bench) answer(chat Chat) string {
	if b.Answer != nil {
		if text := b.Answer(chat); text != "" {
			return text
		}
	}
	if format := chat.Body.Get("response_format"); !format.Empty() {
		return string(value.JSON(b.Sample("", format.Get("json_schema", "schema"))))
	}
	return "An answer."
}

// embeddings counts letters, so that texts which share words lie close.
func embeddings(w http.ResponseWriter, body draft.Any) {
	texts := body.Get("input").List()
	if len(texts) == 0 {
		texts = []draft.Any{body.Get("input")}
	}
	var data []value.Value
	for i, text := range texts {
		var vector []value.Value
		for letter := 'a'; letter <= 'z'; letter++ {
			vector = append(vector, value.Int(1+strings.Count(strings.ToLower(text.String()), string(letter))))
		}
		data = append(data, draft.Fields("index", i, "embedding", vector))
	}
	Reply(w, string(value.JSON(draft.Fields("data", data, "usage", draft.Fields("prompt_tokens", 1, "total_tokens", 1)))))
}

// Sample makes up a value that fits a JSON Schema. The name is that of its field.
func (b *Bench) Sample(name string, schema draft.Any) value.Value {
	for _, given := range []draft.Any{schema.Get("default"), schema.Get("enum", "0")} {
		if !given.Empty() {
			return given.Value
		}
	}
	if first := schema.Get("anyOf", "0"); !first.Empty() {
		return b.Sample(name, first)
	}
	kind := schema.Get("type").String() + schema.Get("type", "0").String()
	switch {
	case kind == "object" || kind == "" && (name == "" || schema.Get("properties").IsObject()):
		fields := value.NewObject(0)
		for _, key := range schema.Get("properties").Keys() {
			fields.Set(key, b.Sample(key, schema.Get("properties", key)))
		}
		return fields
	case kind == "array":
		return []value.Value{b.Sample(name+" item", schema.Get("items"))}
	case kind == "number" || kind == "integer":
		return value.Int(schema.Get("minimum").Int(1))
	case kind == "boolean":
		return true
	case strings.Contains(strings.ToLower(name), "url"):
		return b.URL + "/page"
	case name == "expression":
		return "6 * 7"
	}
	return "text"
}
