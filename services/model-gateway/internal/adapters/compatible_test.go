package adapters_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

func TestEmbeddingsAreBatchedAndInOrder(t *testing.T) {
	texts := make([]string, 2100)
	for i := range texts {
		texts[i] = strings.Repeat("x", 1+i%50)
	}
	for _, c := range []target{{"openai", "text-embedding-3-small"}, {"qwen", "text-embedding-v4"}, {"mistral", "codestral-embed"}, {"local", "bge"}} {
		_, model := c.start(t)
		got, err := model.(provider.Embedder).Embed(t.Context(), &modelv1.EmbedRequest{Texts: texts, Dimensions: new(int32(3))})
		if err != nil || len(got.GetVectors()) != len(texts) || int(got.GetUsage().GetTotalTokens()) != len(texts) {
			t.Fatalf("%v: %d vectors, %v", c, len(got.GetVectors()), err)
		}
		for i, vector := range got.GetVectors() {
			if !slices.Equal(vector.GetValues(), providers.Vector(texts[i], 3)) {
				t.Fatalf("%v: vector %d is %v", c, i, vector)
			}
		}
	}
}

func TestScoresAreInOrderAndFromZeroToOne(t *testing.T) {
	for _, api := range []string{"local", "together"} {
		_, model := target{api: api}.start(t)
		got, err := model.(provider.Reranker).Rerank(t.Context(), &modelv1.RerankRequest{Query: "cat", Texts: []string{"a dog", "a cat"}})
		if s := got.GetScores(); err != nil || len(s) != 2 || s[0] <= 0 || s[0] > 0.2 || s[1] < 0.8 || s[1] >= 1 {
			t.Errorf("%s: %v, %v", api, s, err)
		}
	}
}

func TestImages(t *testing.T) {
	for c, takesSeed := range map[target]bool{{"openai", "gpt-image-1"}: false, {"openai", "dall-e-2"}: false, {"together", "flux"}: true} {
		_, model := c.start(t)
		req := &modelv1.GenerateImageRequest{Prompt: "a cat", Count: new(int32(2)), Width: new(int32(1024))}
		got, err := model.(provider.Painter).GenerateImage(t.Context(), req)
		if err != nil || len(got.GetImages()) != 2 || got.GetImages()[0].GetMediaType() != "image/png" {
			t.Errorf("%v: %v, %v", c, got, err)
		}
		req.Seed = new(uint32(1))
		if _, err = model.(provider.Painter).GenerateImage(t.Context(), req); fault.Reason(err) != map[bool]string{false: "MODEL_UNSUPPORTED"}[takesSeed] {
			t.Errorf("%v with a seed: %v", c, err)
		}
	}
}

func TestListing(t *testing.T) {
	for _, api := range []string{"openai", "together", "anthropic"} {
		fake, model := target{api: api}.start(t)
		if got, err := model.(provider.Lister).Models(t.Context()); err != nil || !slices.Equal(got, []string{fake.Model}) {
			t.Errorf("%s: %v, %v", api, got, err)
		}
	}
}

// The suite shows something only if the fakes can say no.
func TestFakesRefuse(t *testing.T) {
	const (
		hello  = `"messages":[{"role":"user","content":"Hi"}]`
		called = `{"role":"assistant","tool_calls":[{"id":"call_1","function":{"name":"f"}}]}`
		loop   = `"messages":[` + called + `,{"role":"tool","tool_call_id":"call_1"}]`
	)
	for _, c := range []struct{ api, model, fields, want string }{
		{"openai", "o3", hello + `,"temperature":0.7`, "sampling"},
		{"openai", "gpt-5.6", hello + `,"tools":[{"function":{"name":"f"}}]`, "/v1/responses"},
		{"openai", "m", `"messages":[` + called + `]`, "followed by"},
		{"openai", "m", hello + `,"response_format":{"json_schema":{"strict":true,"schema":{"type":"object"}}}`, "strict"},
		{"mistral", "m", loop, "call id"},
		{"mistral", "m", hello + `,"max_completion_tokens":5`, "Extra inputs"},
		{"deepseek", "m", loop, "reasoning_content"},
		{"anthropic", "m", hello, "max_tokens"},
		{"anthropic", "m", `"messages":[{"role":"assistant","content":[{"type":"thinking","thinking":"a"}]}]`, "signature"},
	} {
		fake := providers.Start(t, c.api)
		path := map[bool]string{true: "/v1/messages", false: "/chat/completions"}[c.api == "anthropic"]
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, fake.BaseURL+path, strings.NewReader(`{"model":"`+c.model+`",`+c.fields+"}"))
		req.Header = http.Header{"Authorization": {"Bearer " + providers.Key}, "X-Api-Key": {providers.Key}, "Anthropic-Version": {"2023-06-01"}}
		reply, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		_ = reply.Body.Close()
		if got := fake.Requests()[0].Refused; reply.StatusCode/100 != 4 || !strings.Contains(got, c.want) {
			t.Errorf("%s %s: HTTP %d, %q", c.api, c.fields, reply.StatusCode, got)
		}
	}
}
