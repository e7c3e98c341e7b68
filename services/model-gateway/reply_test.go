package modelgateway_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func replyTo(t *testing.T, status int, body string) outcome {
	s := environment(replying(t, status, body).URL)
	s.replyBytes = 20_000
	return chat(in(t, auth.DefaultWorkspace), s.start(t), question("", "hi"))
}

func TestAnswers(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":4,"completion_tokens":2,"total_tokens":6}`
	long := strings.Repeat("x", 10_000)
	for name, c := range map[string]struct{ body, text, finish string }{
		"usage last":       {events(delta("a"), delta("b"), ending("stop"), `{"choices":[],`+usage+`}`, "[DONE]"), "ab", "stop 4 2 6"},
		"running totals":   {events(`{"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":4,"completion_tokens":1}}`, ending("stop"), `{"usage":{"prompt_tokens":4,"completion_tokens":2}}`), "a", "stop 4 2 6"},
		"Groq's usage":     {events(delta("a"), `{"choices":[{"finish_reason":"stop"}],"x_groq":{`+usage+`}}`), "a", "stop 4 2 6"},
		"cut off":          {events(delta("a"), ending("length"), "[DONE]"), "a", "length 0 0 0"},
		"all in reasoning": {events(`{"choices":[{"delta":{"content":null,"reasoning_content":"hm"}}]}`, ending("length")), "", "length 0 0 0"},
		"parts":            {events(`{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"a"}]}}]}`, ending("stop")), "a", "stop 0 0 0"},
		"second choice":    {events(delta("a"), `{"choices":[{"index":1,"delta":{"content":"b"}}]}`, `{"choices":[{"delta":{"content":"c"}}]}`, ending("eos")), "ac", "stop 0 0 0"},
		"message repeated": {events(delta("a"), `{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}]}`), "a", "stop 0 0 0"},
		"broken character": {events(delta("a\xff"), ending("stop")), "a\uFFFD", "stop 0 0 0"},
		"long line":        {events(delta(long), ending("stop")), long, "stop 0 0 0"},
		"odd framing":      {"\uFEFF: wait\r\n\r\nevent: ping\r\ndata: x\r\n\r\nid: 1\r\ndata:{\"choices\":\r\ndata: [{\"delta\":{\"content\":\"a\"}}]}\r\n\r\ndata: " + ending("stop") + "\r\n", "a", "stop 0 0 0"},
		"not streamed":     {"\n " + `{"choices":[{"message":{"content":"ab","refusal":null},"finish_reason":"length"}],"error":null,` + usage + `}`, "ab", "length 4 2 6"},
		"whole, no reason": {`{"choices":[{"message":{"content":"ab"}}]}`, "ab", "stop 0 0 0"},
	} {
		t.Run(name, func(t *testing.T) {
			got := replyTo(t, http.StatusOK, c.body)
			got.wantAnswer(t, c.text)
			u := got.finish.GetUsage()
			if finish := fmt.Sprint(got.finish.GetReason(), " ", u.GetInputTokens(), u.GetOutputTokens(), u.GetTotalTokens()); finish != c.finish {
				t.Errorf("finish %s, want %s", finish, c.finish)
			}
		})
	}
}

func TestFailures(t *testing.T) {
	long := strings.Repeat("x", 15_000)
	for name, c := range map[string]struct {
		status                int
		body, reason, mention string
	}{
		"bad request":       {400, `{"error":{"message":"no such role"}}`, "MODEL_ERROR", `model "openai/small": HTTP 400: no such role`},
		"bare detail":       {401, `{"detail":"Invalid API Key"}`, "MODEL_AUTH", "Invalid API Key; check OPENAI_API_KEY"},
		"no credit":         {402, `{"error":"pay first"}`, "QUOTA_EXHAUSTED", "pay first"},
		"object as message": {422, `{"object":"error","message":{"detail":[{"msg":"Extra inputs"}]}}`, "MODEL_ERROR", "Extra inputs"},
		"too fast":          {429, `{"error":{"code":429,"message":"Provider error","metadata":{"raw":"later"}}}`, "RATE_LIMITED", "Provider error: later"},
		"quota":             {429, `{"error":{"type":"insufficient_quota","message":"spent"}}`, "QUOTA_EXHAUSTED", "spent"},
		"prompt filtered":   {400, `{"error":{"code":"content_filter","message":"no"}}`, "MODEL_REFUSED", "no"},
		"provider down":     {503, ``, "MODEL_ERROR", "HTTP 503: Service Unavailable"},
		"error under 200":   {200, `{"error":{"code":429,"message":"busy"}}`, "RATE_LIMITED", "busy"},
		"error in stream":   {200, events(delta("a"), `{"error":{"message":"overloaded"}}`, ending("stop")), "MODEL_ERROR", "overloaded"},
		"error after end":   {200, events(delta("a"), ending("length"), `{"error":{"code":400,"message":"Token limit"}}`), "MODEL_ERROR", "Token limit"},
		"error event":       {200, events(delta("a")) + "event: error\ndata: it broke\n\n", "MODEL_ERROR", "it broke"},
		"error field":       {200, `error: {"code":500,"message":"no slot"}` + "\n\n", "MODEL_ERROR", "no slot"},
		"error in choice":   {200, events(`{"choices":[{"error":{"code":402,"message":"pay"},"finish_reason":"error"}]}`), "QUOTA_EXHAUSTED", "pay"},
		"unwrapped error":   {200, events(`{"object":"error","message":"too long","code":400}`), "MODEL_ERROR", "too long"},
		"unknown ending":    {200, events(delta("a"), ending("abort")), "MODEL_ERROR", `"abort"`},
		"tool call":         {200, events(ending("tool_calls")), "MODEL_ERROR", "tool"},
		"done too early":    {200, events(delta("a"), "[DONE]"), "MODEL_INTERRUPTED", "before the answer was complete"},
		"garbage":           {200, events(delta("a"), "{oops"), "MODEL_ERROR", "{oops"},
		"other JSON":        {200, `{"status":"ok"}`, "MODEL_ERROR", `{"status":"ok"}`},
		"web page":          {200, `<!doctype html>`, "MODEL_ERROR", "OPENAI_BASE_URL"},
		"refusal":           {200, events(`{"choices":[{"delta":{"refusal":"I can"}}]}`, `{"choices":[{"delta":{"refusal":"not"}}]}`, ending("stop")), "MODEL_REFUSED", "I cannot"},
		"filtered":          {200, events(delta("a"), ending("content_filter")), "MODEL_REFUSED", "content filter"},
		"empty":             {200, events(delta(""), ending("stop"), "[DONE]"), "MODEL_EMPTY", "empty"},
		"much text":         {200, events(delta(long), delta(long), ending("stop")), "REPLY_TOO_LARGE", "20000 bytes (--max-reply-bytes)"},
		"large event":       {200, events(delta(long + long)), "REPLY_TOO_LARGE", "20000 bytes"},
		"large whole":       {200, `{"padding":"` + long + long + `"}`, "REPLY_TOO_LARGE", "20000 bytes"},
		"endless comments":  {200, strings.Repeat(": "+long+"\n", 200), "REPLY_TOO_LARGE", "20000 bytes"},
	} {
		t.Run(name, func(t *testing.T) { replyTo(t, c.status, c.body).wantFault(t, c.reason, c.mention) })
	}
}

func TestStreamCutAnywhereBeforeItsFinishFails(t *testing.T) {
	whole := events(delta("a"), ending("stop"))
	for cut := range len(whole) - 1 {
		replyTo(t, http.StatusOK, whole[:cut]).wantFault(t, "MODEL_INTERRUPTED", "before the answer was complete")
	}
}

func TestSecretIsRedacted(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
	}{
		{401, `{"error":{"message":"wrong key ` + scripted.APIKey + `"}}`},
		{500, `{"trace":"Bearer test\u002dkey"}`},
		{200, events(`{"error":"` + scripted.APIKey + `"}`)},
		{200, events("not JSON: " + scripted.APIKey)},
	} {
		if err := replyTo(t, c.status, c.body).err; err == nil || !strings.Contains(err.Error(), "[redacted]") || strings.Contains(err.Error(), scripted.APIKey) {
			t.Errorf("%s gave %v", c.body, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header, value string
		want          time.Duration
	}{
		{"Retry-After", "7", 7 * time.Second},
		{"Retry-After-Ms", "250", 250 * time.Millisecond},
		{"Retry-After", "Fri, 31 Dec 2999 23:59:59 GMT", 24 * time.Hour},
		{"Retry-After", "NaN", 0},
	} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(c.header, c.value)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		got := chat(in(t, auth.DefaultWorkspace), environment(server.URL).start(t), question("", "hi"))
		got.wantFault(t, "RATE_LIMITED", "429")
		if f, _ := errors.AsType[*fault.Error](got.err); f.RetryAfter != c.want {
			t.Errorf("%s: %s gave %v, want %v", c.header, c.value, f.RetryAfter, c.want)
		}
	}
}
