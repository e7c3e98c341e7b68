package openai

import (
	"io"
	"net/http"
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

type canned string

func (body canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(body)))}, nil
}

func BenchmarkThousandTokens(b *testing.B) {
	const event = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m",` +
		`"choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}],"usage":null,"obfuscation":"abc"}` + "\n\n"
	conn, _ := connection.New("c", &flowv1.Connection{Type: "openai"}, "")
	m := New(&provider.Endpoint{Connection: conn, Transport: canned(strings.Repeat(event, 1000) + finishEvent), Limits: limits.Default()}, "m")
	for b.Loop() {
		for _, err := range m.Chat(b.Context(), &modelv1.ChatRequest{}) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
