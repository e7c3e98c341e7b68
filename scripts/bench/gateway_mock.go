package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

const (
	mockAnswer = "The mock answers at once."
	mockToken  = " token"
	// mockTokens is the length of a streamed answer to the models "burst" and "paced".
	mockTokens = 100
	// tokenGap is the pace of a quick hosted model.
	tokenGap = 10 * time.Millisecond

	mockHead  = `{"id":"chatcmpl-mock","created":1767225600,"model":"mock","system_fingerprint":"fp_mock",`
	mockUsage = `"usage":{"prompt_tokens":50,"completion_tokens":100,"total_tokens":150}}`
	mockWhole = mockHead + `"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"` + mockAnswer + `"},"finish_reason":"stop"}],` + mockUsage
	mockChunk = "data: " + mockHead + `"object":"chat.completion.chunk","choices":[`
	mockEnd   = mockChunk + `{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\n" + mockChunk + "]," + mockUsage + "\n\ndata: [DONE]\n\n"
)

func mockDelta(text string) string {
	return mockChunk + `{"index":0,"delta":{"content":"` + text + `"},"finish_reason":null}]}` + "\n\n"
}

// newChatMock returns an OpenAI-compatible server. It streams if it is asked to, and then flushes each token.
func newChatMock() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !bytes.Contains(body, []byte(`"stream":true`)) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, mockWhole)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		event, count, paced := mockDelta(mockAnswer), 1, bytes.Contains(body, []byte(`paced"`))
		if paced || bytes.Contains(body, []byte(`burst"`)) {
			event, count = mockDelta(mockToken), mockTokens
		}
		for range count {
			_, _ = io.WriteString(w, event)
			_ = http.NewResponseController(w).Flush()
			if paced {
				time.Sleep(tokenGap)
			}
		}
		_, _ = io.WriteString(w, mockEnd)
	}))
}
