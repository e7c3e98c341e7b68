package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
)

// The token counts that every answer reports.
const (
	PromptTokens     = 7
	CompletionTokens = 3
)

// pieceLength is the number of characters of text or arguments in a streamed chunk.
const pieceLength = 5

type object = map[string]any

// reply puts an entry in OpenAI's wire format.
type reply struct {
	Entry

	number int
	model  string
}

func (r *reply) write(w http.ResponseWriter) {
	assistant := object{"role": "assistant", "content": r.Text}
	if len(r.Tools) > 0 {
		calls := make([]object, len(r.Tools))
		for i, tool := range r.Tools {
			calls[i] = r.call(i, tool.Arguments)
		}
		assistant["tool_calls"] = calls
	}
	body := r.envelope("chat.completion", []object{{"index": 0, "message": assistant, "finish_reason": r.finishReason()}})
	body["usage"] = usage()
	writeJSON(w, http.StatusOK, body)
}

func (r *reply) stream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		_, _ = io.WriteString(w, "data: ")
		encode(w, chunk)
		_, _ = io.WriteString(w, "\n")
		_ = http.NewResponseController(w).Flush()
	}
	const kind = "chat.completion.chunk"
	for _, delta := range r.deltas() {
		send(r.envelope(kind, []object{{"index": 0, "delta": delta, "finish_reason": nil}}))
	}
	send(r.envelope(kind, []object{{"index": 0, "delta": object{}, "finish_reason": r.finishReason()}}))
	last := r.envelope(kind, []object{})
	last["usage"] = usage()
	send(last)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

// deltas cuts the message up: its role, its text, then each call's name and arguments.
func (r *reply) deltas() []object {
	deltas := []object{{"role": "assistant"}}
	for piece := range slices.Chunk([]rune(r.Text), pieceLength) {
		deltas = append(deltas, object{"content": string(piece)})
	}
	for i, tool := range r.Tools {
		opening := r.call(i, "")
		opening["index"] = i
		deltas = append(deltas, object{"tool_calls": []object{opening}})
		for piece := range slices.Chunk([]rune(tool.Arguments), pieceLength) {
			more := object{"index": i, "function": object{"arguments": string(piece)}}
			deltas = append(deltas, object{"tool_calls": []object{more}})
		}
	}
	return deltas
}

func (r *reply) call(i int, arguments string) object {
	return object{
		"id":       fmt.Sprintf("call_%d_%d", r.number, i),
		"type":     "function",
		"function": object{"name": r.Tools[i].Name, "arguments": arguments},
	}
}

func (r *reply) envelope(kind string, choices []object) object {
	return object{"id": fmt.Sprintf("reply-%d", r.number), "object": kind, "created": 0, "model": r.model, "choices": choices}
}

func usage() object {
	return object{"prompt_tokens": PromptTokens, "completion_tokens": CompletionTokens, "total_tokens": PromptTokens + CompletionTokens}
}

func writeError(w http.ResponseWriter, status int, code, text string) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	writeJSON(w, status, object{"error": object{"message": text, "type": kind, "param": nil, "code": code}})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encode(w, body)
}

// encode writes one line of JSON. Only a client that hung up can make it fail.
func encode(w io.Writer, body object) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body)
}
