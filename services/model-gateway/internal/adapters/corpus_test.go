//go:build corpus

package adapters_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/adapters"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// oracles say, by provider, what a recording means. They share no code with the adapters.
var oracles = map[string]func(objects []node) meaning{
	"openai": openAIMeaning, "deepseek": openAIMeaning, "groq": openAIMeaning, "mistral": openAIMeaning,
	"ollama": openAIMeaning, "openrouter": openAIMeaning, "anthropic": anthropicMeaning,
	"gemini": geminiMeaning, "bedrock": bedrockMeaning,
}

// recording is one exchange. It is also the transport that plays it.
type recording struct {
	URL      string
	Status   int
	Response string
	Headers  map[string]string `json:"response_headers"`

	body []byte
}

func (r *recording) RoundTrip(*http.Request) (*http.Response, error) {
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, value)
	}
	return &http.Response{StatusCode: r.Status, Header: header, Body: io.NopCloser(bytes.NewReader(r.body))}, nil
}

func TestCorpus(t *testing.T) {
	root := filepath.Join(os.Getenv("HEADRACE_CORPUS"), "providers")
	indexes, _ := filepath.Glob(filepath.Join(root, "*", "*", "exchanges.json"))
	if len(indexes) == 0 {
		t.Fatalf("no recordings in %s; set HEADRACE_CORPUS", root)
	}
	for _, index := range indexes {
		dir := filepath.Dir(index)
		api := filepath.Base(filepath.Dir(dir))
		var recordings []*recording
		if err := json.Unmarshal(readFile(t, index), &recordings); err != nil {
			t.Fatal(err)
		}
		for _, r := range recordings {
			t.Run(api+"/"+filepath.Base(dir)+"/"+r.Response, func(t *testing.T) {
				r.body = readFile(t, filepath.Join(dir, r.Response))
				// A binary stream comes with its events as JSON lines.
				plain := readFile(t, filepath.Join(dir, strings.Replace(r.Response, "response.eventstream", "decoded.jsonl", 1)))
				r.check(t, api, oracles[api](objectsIn(plain)))
			})
		}
	}
}

func (r *recording) check(t *testing.T, api string, want meaning) {
	conn, err := connection.New(api, &flowv1.Connection{Type: api, Region: "us-east-1"}, "recorded-secret")
	if err != nil {
		t.Fatal(err)
	}
	id := map[bool]string{true: "gpt-5-pro", false: "recorded"}[strings.HasSuffix(r.URL, "/responses")]
	model, err := adapters.For(&provider.Endpoint{Connection: conn, Transport: r, Limits: limits.Default()}, id)
	if err != nil {
		t.Fatal(err)
	}
	h := listen(t.Context(), model, &modelv1.ChatRequest{Whole: strings.HasSuffix(r.Response, ".json"), Messages: []*modelv1.Message{saying("user", "Hello")}})
	if want.failure != "" {
		reason := map[bool]string{true: "RATE_LIMITED", false: "MODEL_ERROR"}[r.Status == http.StatusTooManyRequests]
		if r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden || strings.Contains(want.failure, "API key not valid") {
			reason = "MODEL_AUTH"
		}
		if fault.Reason(h.err) != reason || !strings.Contains(h.err.Error(), strings.Join(strings.Fields(want.failure), " ")) {
			t.Fatalf("got %s %v, want %s %q", fault.Reason(h.err), h.err, reason, want.failure)
		}
		return
	}
	if h.err != nil || want.text == "" && want.calls == nil || want.input == 0 {
		t.Fatalf("got %v, want %+v", h.err, want)
	}
	got := meaning{text: h.text, reasoning: h.reasoning, input: int(h.finish.GetUsage().GetInputTokens()), output: int(h.finish.GetUsage().GetOutputTokens())}
	for _, call := range h.calls {
		got.calls = append(got.calls, recordedCall{call.GetName(), call.GetArgumentsJson()})
	}
	if !reflect.DeepEqual(got.canonical(), want.canonical()) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
