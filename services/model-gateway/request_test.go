package modelgateway_test

import (
	"math"
	"strings"
	"testing"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func attached(role, name, mediaType, data string) []*modelv1.Message {
	file := &modelv1.Part{Content: &modelv1.Part_Attachment{Attachment: &modelv1.Attachment{Name: name, MediaType: mediaType, Data: []byte(data)}}}
	return []*modelv1.Message{{Role: role, Parts: []*modelv1.Part{text("See"), file}}}
}

func withMessages(req *modelv1.ChatRequest) *modelv1.ChatRequest {
	if req.Messages == nil {
		req.Messages = question("", "hi").GetMessages()
	}
	return req
}

func TestRequestBody(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"integer"}},"required":["z","a"],"additionalProperties":false}`
	for name, c := range map[string]struct {
		req        *modelv1.ChatRequest
		has, lacks string
	}{
		"nothing unasked": {&modelv1.ChatRequest{},
			`{"messages":[{"role":"user","content":"hi"}],"model":"small","stream":true,"stream_options":{"include_usage":true}}`, "temperature"},
		"zero temperature": {&modelv1.ChatRequest{Temperature: new(0.0)}, `"temperature":0`, "max_"},
		"max_tokens":       {&modelv1.ChatRequest{MaxTokens: new(int32(9))}, `"max_tokens":9`, "max_completion_tokens"},
		"reasoning model":  {&modelv1.ChatRequest{Model: "openai/o3-mini", MaxTokens: new(int32(9))}, `"max_completion_tokens":9`, "max_tokens"},
		"limit in options": {&modelv1.ChatRequest{MaxTokens: new(int32(9)), OptionsJson: `{"max_completion_tokens":5}`}, `"max_completion_tokens":5`, "max_tokens"},
		"exact options":    {&modelv1.ChatRequest{Temperature: new(1.5), OptionsJson: `{"seed":9007199254740993,"temperature":1.0}`}, `"seed":9007199254740993`, "1.5"},
		"null option":      {&modelv1.ChatRequest{OptionsJson: `{"stream_options":null}`}, `"stream":true`, "stream_options"},
		"no stream":        {&modelv1.ChatRequest{OptionsJson: `{"stream":false}`}, `"stream":false`, "stream_options"},
		"schema in order":  {&modelv1.ChatRequest{OutputSchemaJson: schema}, `{"json_schema":{"name":"answer","schema":` + schema + `,"strict":true},"type":"json_schema"}`, "temperature"},
		"image": {&modelv1.ChatRequest{Messages: attached("user", "a.png", "image/PNG", "\x89PNG")},
			`[{"type":"text","text":"See"},{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw=="}}]`, "filename"},
		"PDF": {&modelv1.ChatRequest{Messages: attached("user", "a.pdf", "application/pdf", "%PDF")},
			`{"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,JVBERg=="}}`, "image_url"},
		"text file": {&modelv1.ChatRequest{Messages: attached("user", "a.csv", "application/octet-stream", "\uFEFFé,1")},
			`"content":"See\n\n<file name=\"a.csv\">\né,1\n</file>"`, "base64"},
	} {
		t.Run(name, func(t *testing.T) {
			server := scripted.New(t, scripted.Entry{Text: "an answer"})
			chat(in(t, auth.DefaultWorkspace), environment(server.BaseURL).start(t), withMessages(c.req)).wantAnswer(t, "an answer")
			if body := string(server.Requests()[0].Body); !strings.Contains(body, c.has) || strings.Contains(body, c.lacks) {
				t.Errorf("sent %s\nwant %s, and no %s", body, c.has, c.lacks)
			}
		})
	}
}

func TestBadRequestIsNotSent(t *testing.T) {
	server := scripted.New(t)
	client := environment(server.BaseURL).start(t)
	for name, c := range map[string]struct {
		req             *modelv1.ChatRequest
		reason, mention string
	}{
		"broken options":  {&modelv1.ChatRequest{OptionsJson: `{"a":`}, "INVALID_REQUEST", "options_json"},
		"list of options": {&modelv1.ChatRequest{OptionsJson: `[1]`}, "INVALID_REQUEST", "must be a JSON object"},
		"model as option": {&modelv1.ChatRequest{OptionsJson: `{"model":"dear"}`}, "INVALID_REQUEST", `"model"`},
		"broken schema":   {&modelv1.ChatRequest{OutputSchemaJson: `nope`}, "INVALID_REQUEST", "output_schema_json"},
		"NaN":             {&modelv1.ChatRequest{Temperature: new(math.NaN())}, "INVALID_REQUEST", "temperature"},
		"binary file":     {&modelv1.ChatRequest{Messages: attached("user", "a.zip", "application/zip", "PK\x00")}, "UNSUPPORTED_FILE", "a.zip"},
		"system image":    {&modelv1.ChatRequest{Messages: attached("system", "a.png", "image/png", "x")}, "UNSUPPORTED_FILE", "user's message"},
	} {
		t.Run(name, func(t *testing.T) {
			chat(in(t, auth.DefaultWorkspace), client, withMessages(c.req)).wantFault(t, c.reason, c.mention)
		})
	}
	if n := len(server.Requests()); n > 0 {
		t.Errorf("the server got %d requests", n)
	}
}
