package gateway_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

const finished = `finish {reason: "stop" model: "c/m" message {role: "assistant" parts {reasoning: "hm"} parts {text: "yes"}} usage {input_tokens: 3 total_tokens: 3}}`

func TestAChatRequestBecomesTheNeutralOne(t *testing.T) {
	m := answering(finished)
	m.serve(t).chat(`"model": "m", "max_tokens": 5, "max_completion_tokens": 7, "temperature": 0, "stop": "END", "reasoning_effort": "low",
		"n": 1, "frequency_penalty": 0.0, "user": "u", "logit_bias": null, "seed": 12345678901234567890, "parallel_tool_calls": false,
		"tools": [{"type": "function", "function": {"name": "f", "parameters": {"b":1,"a":2}}}],
		"tool_choice": {"type": "function", "function": {"name": "f"}},
		"response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": {"type":"object"}}},
		"messages": [
			{"role": "developer", "content": "rules"},
			{"role": "user", "content": [{"type": "text", "text": "see"}, {"type": "image_url", "image_url": {"url": "data:image/PNG;base64,cG5n"}},
				{"type": "file", "file": {"filename": "a.pdf", "file_data": "JVBERi0x"}}, {"type": "file", "file": {"file_data": "data:text/plain;charset=utf-8,a%20b"}}]},
			{"role": "assistant", "content": null, "audio": null, "reasoning_content": "hm", "tool_calls": [
				{"id": "1", "type": "function", "function": {"name": "f", "arguments": ""}}, {"id": "2", "function": {"name": "f", "arguments": "[]"}}]},
			{"role": "tool", "tool_call_id": "1", "content": "x"}, {"role": "tool", "tool_call_id": "2", "content": [{"type": "text", "text": "y"}]}]`,
	).wantWithin(`"object":"chat.completion"`, `"model":"c/m"`, `"content":"yes","reasoning_content":"hm"},"finish_reason":"stop"`, `"prompt_tokens":3`)
	m.wantAsked(t, `model: "m" max_tokens: 7 temperature: 0 stop: "END" reasoning_effort: "low" single_tool_call: true whole: true
		options_json: '{"seed":12345678901234567890}' tools {name: "f" parameters_json: '{"b":1,"a":2}'} tool_choice: "tool:f" output_schema_json: '{"type":"object"}'
		messages {role: "system" parts {text: "rules"}}
		messages {role: "user" parts {text: "see"} parts {attachment {media_type: "image/png" data: "png"}}
			parts {attachment {name: "a.pdf" media_type: "application/pdf" data: "%PDF-1"}} parts {attachment {media_type: "text/plain" data: "a b"}}}
		messages {role: "assistant" parts {reasoning: "hm"} parts {tool_call {id: "1" name: "f" arguments_json: "{}"}} parts {tool_call {id: "2" name: "f" arguments_json: "[]"}}}
		messages {role: "tool" parts {tool_result {call_id: "1" text: "x"}} parts {tool_result {call_id: "2" text: "y"}}}`)
}

func TestWhatAChatCannotHonourIsRefusedByName(t *testing.T) {
	c := answering(finished).serve(t)
	user := func(content string) string { return `"messages": [{"role": "user", "content": ` + content + `}]` }
	for fields, words := range map[string]string{
		hello + `, "n": 2`:                                     "n: only one choice",
		hello + `, "logprobs": true`:                           "logprobs: ",
		hello + `, "temperature": "hot"`:                       "temperature: must be a number",
		hello + `, "max_tokens": 1.5`:                          "max_tokens: must be a whole number",
		hello + `, "max_tokens": 0`:                            "max_tokens: ",
		hello + `, "stop": 5`:                                  "stop: must be a text or a list of texts",
		hello + `, "tool_choice": "any"`:                       "tool_choice: must be",
		hello + `, "tools": [{"type": "custom"}]`:              "tools[0].type: ",
		hello + `, "response_format": {"type": "json_schema"}`: "response_format.json_schema.schema: ",
		hello + `,`:                       "not valid JSON: line 1",
		``:                                "messages: needs at least one",
		`"messages": [{"role": "bot"}]`:   "messages[0].role: ",
		`"messages": [{"role": "tool"}]`:  "messages[0].tool_call_id: ",
		user(`null`):                      "messages[0].content: is required",
		user(`5`):                         "messages[0].content: must be a text or a list",
		user(`[{"type": "input_audio"}]`): "messages[0].content[0].type: ",
		user(`[{"type": "file", "file": {"file_id": "f"}}]`):                                   "a file_id cannot be used",
		user(`[{"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}}]`): "must be a data URL",
		user(`[{"type": "image_url", "image_url": {"url": "data:image/png;base64,!"}}]`):       "not valid base64",
		`"messages": [{"role": "assistant", "tool_calls": [{"id": "a__hr1_Eg"}]}]`:             "messages[0].tool_calls[0].id: has been cut",
	} {
		c.chat(fields).wantFailure(http.StatusBadRequest, "invalid_request", words)
	}
	c.chat(user(`"`+strings.Repeat("x", requestBytes)+`"`)).wantFailure(http.StatusRequestEntityTooLarge, "request_too_large", "--max-request-bytes")
	c.do("GET /v1/chat/completions", nil).wantFailure(http.StatusMethodNotAllowed, "method_not_allowed", "POST")
	for _, key := range []string{"", "Bearer wrong", "Bearer é"} {
		c.do(postChat, strings.NewReader("{"+hello+"}"), "Authorization", key).wantFailure(http.StatusUnauthorized, "invalid_api_key", "key")
	}
	c.do(postChat, strings.NewReader("{"+hello+"}"), "Authorization", "Bearer viewer").wantFailure(http.StatusForbidden, "role_denied", "editor")
}

func TestAStreamEndsWithDoneOrWithAnError(t *testing.T) {
	m := answering(`reasoning: "hm"`, `text: "yes"`, finished)
	c := m.serve(t)
	c.chat(hello+`, "stream": true, "stream_options": {"include_usage": true}`).wantWithin(`"delta":{"role":"assistant","reasoning_content":"hm"},"finish_reason":null`,
		`"delta":{"content":"yes"}`, `"delta":{},"finish_reason":"stop"`, `"choices":[],"usage":{"prompt_tokens":3`, "data: [DONE]\n\n")
	if text := c.chat(hello + `, "stream": true`).text(); strings.Contains(text, "usage") {
		t.Errorf("usage was not asked for: %s", text)
	}

	m.chunks = m.chunks[:2]
	c.chat(hello).wantFailure(http.StatusInternalServerError, "internal", "")
	limited := &fault.Error{Code: codes.ResourceExhausted, Reason: "RATE_LIMITED", Message: "slow down", RetryAfter: 1500 * time.Millisecond}
	for err, want := range map[error]string{nil: `"code":"internal"`, limited: `"code":"rate_limit_exceeded","reason":"RATE_LIMITED","status":429,"retry_after":2`} {
		m.err = err
		if text := c.chat(hello + `, "stream": true`).text(); !strings.Contains(text, `"yes"`) || !strings.Contains(text, want) || strings.Contains(text, "[DONE]") {
			t.Errorf("got %s\nwant it to end with %s", text, want)
		}
	}

	m.chunks, m.err = nil, limited
	early := c.chat(hello + `, "stream": true`)
	early.wantHeader("Retry-After", "2")
	early.wantFailure(http.StatusTooManyRequests, "rate_limit_exceeded", "slow down")
}

// A typed client keeps only the fields that OpenAI defines.
func TestSealsSurviveAClientThatDropsUnknownFields(t *testing.T) {
	m, random := &models{}, rand.New(rand.NewPCG(1, 2))
	c := m.serve(t)
	for range 200 {
		answer := &modelv1.Message{Role: "assistant"}
		for i := range random.IntN(3) {
			answer.Parts = append(answer.Parts, &modelv1.Part{Content: &modelv1.Part_Reasoning{Reasoning: strings.Repeat("é", i)}})
		}
		if random.IntN(2) == 0 {
			answer.Parts = append(answer.Parts, &modelv1.Part{Content: &modelv1.Part_Text{Text: "I will look."}})
		}
		for i := range 1 + random.IntN(3) {
			answer.Parts = append(answer.Parts, &modelv1.Part{Content: &modelv1.Part_ToolCall{ToolCall: &modelv1.ToolCall{Id: fmt.Sprint("call_", i), Name: "f", ArgumentsJson: `{"a": 1}`}}})
		}
		for _, part := range answer.Parts {
			if random.IntN(3) == 0 {
				part.Seal = &modelv1.Seal{Provider: "p", Data: []byte{byte(random.IntN(256)), 0xff}}
			}
		}
		m.chunks = []*modelv1.ChatChunk{{Content: &modelv1.ChatChunk_Finish{Finish: &modelv1.Finish{Reason: "tool_calls", Message: answer}}}}
		var got struct {
			Choices []struct {
				Message struct {
					Role    string           `json:"role"`
					Content *string          `json:"content"`
					Calls   []map[string]any `json:"tool_calls"`
				}
			}
		}
		kept := must(&got, json.Unmarshal([]byte(c.chat(hello).text()), &got)).Choices[0].Message
		c.chat(fmt.Sprintf(`"messages": [%s, {"role": "tool", "tool_call_id": %q, "content": "x"}]`, must(json.Marshal(kept)), kept.Calls[0]["id"])).wantWithin("choices")
		back := m.asked.(*modelv1.ChatRequest).GetMessages()
		if !proto.Equal(back[0], answer) || back[1].GetParts()[0].GetToolResult().GetCallId() != "call_0" {
			t.Fatalf("answered %v\ngot back %v", answer, back)
		}
	}
}
