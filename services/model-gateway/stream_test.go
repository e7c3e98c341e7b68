package modelgateway_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestScriptedStream(t *testing.T) {
	server := scripted.New(t, scripted.Entry{Text: "Grüße, 世界!!"})
	got := chat(in(t, auth.DefaultWorkspace), environment(server.BaseURL).start(t), question("", "hi"))
	if want := []string{"Grüße", ", 世界!", "!"}; got.err != nil || !slices.Equal(got.pieces, want) {
		t.Fatalf("got %q, %v; want %q", got.pieces, got.err, want)
	}
	if u := got.finish.GetUsage(); u.GetInputTokens() != scripted.PromptTokens || u.GetOutputTokens() != scripted.CompletionTokens {
		t.Errorf("usage %v", u)
	}
}

func TestTextArrivesAtOnceAndCancellingClosesTheRequest(t *testing.T) {
	closed := make(chan struct{})
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, events(delta("first")))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		close(closed)
	})
	ctx, cancel := context.WithCancel(in(t, auth.DefaultWorkspace))
	defer cancel()
	stream, err := environment(server.URL).start(t).Chat(ctx, question("", "hi"))
	if err != nil {
		t.Fatal(err)
	}
	if chunk, err := stream.Recv(); chunk.GetText() != "first" {
		t.Fatalf("got %v, %v", chunk, err)
	}
	cancel()
	<-closed
}

func TestDroppedConnection(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, events(delta("half")))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	chat(in(t, auth.DefaultWorkspace), environment(server.URL).start(t), question("", "hi")).wantFault(t, "MODEL_INTERRUPTED", "complete")
}

func TestLlama(t *testing.T) {
	server := testenv.Llama(t)
	ctx := in(t, auth.DefaultWorkspace)
	// Each question gets a gateway, and so a connection, of its own: the server may close one as it is being reused.
	client := func() modelv1.ModelServiceClient { return environment(server.BaseURL).start(t) }
	ask := func(prompt string, maxTokens int32) *modelv1.ChatRequest {
		req := question("openai/"+server.Model, prompt)
		req.Temperature, req.MaxTokens = new(0.0), &maxTokens
		return req
	}

	got := chat(ctx, client(), ask("Write a long story about a river.", 8))
	if u := got.finish.GetUsage(); got.err != nil || len(got.pieces) < 2 || got.finish.GetReason() != "length" || u.GetOutputTokens() != 8 || u.GetInputTokens() == 0 {
		t.Errorf("a story cut at 8 tokens: %q, %v, %v", got.pieces, got.finish, got.err)
	}

	req := ask("What is the capital of France?", 64)
	req.OutputSchemaJson = `{"type":"object","properties":{"city":{"type":"string","enum":["Paris","Rome"]}},"required":["city"],"additionalProperties":false}`
	got = chat(ctx, client(), req)
	var answer struct{ City string }
	if err := json.Unmarshal([]byte(got.text()), &answer); err != nil || !slices.Contains([]string{"Paris", "Rome"}, answer.City) || got.finish.GetReason() != "stop" {
		t.Errorf("a structured answer: %q, %v, %v", got.text(), got.finish, got.err)
	}

	chat(ctx, client(), ask(strings.Repeat("river ", 5000), 1)).wantFault(t, "CONTEXT_TOO_LONG", "context")
}

func BenchmarkToken(b *testing.B) {
	const tokens = 1000
	const chunk = `{"id":"chatcmpl-C2QD1kGWsTW5OWiqAtOSFEAOfPfQH","object":"chat.completion.chunk","created":1754693439,"model":"gpt-4o-mini-2024-07-18",` +
		`"system_fingerprint":"fp_34a54ae93c","choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}],"usage":null}`
	server := replying(b, http.StatusOK, strings.Repeat(events(chunk), tokens)+events(ending("stop"), "[DONE]"))
	client, ctx := environment(server.URL).start(b), in(b, auth.DefaultWorkspace)
	for b.Loop() {
		if got := chat(ctx, client, question("", "hi")); got.err != nil || len(got.pieces) != tokens {
			b.Fatalf("%d pieces, %v", len(got.pieces), got.err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*tokens), "ns/token")
}
