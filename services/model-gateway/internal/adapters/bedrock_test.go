package adapters_test

import (
	"slices"
	"strings"
	"testing"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

func TestWhatBedrockIsSent(t *testing.T) {
	const claude, nova, llama = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "us.amazon.nova-2-lite-v1:0", "meta.llama3-1-70b-instruct-v1:0"
	const think, pdf = `"reasoningEffort":"low","temperature":1.5,"topP":0.5`, `{"attachment":{"name":"q1_é.pdf","mediaType":"application/pdf","data":"AAAA"}}`
	checkWire(t, "bedrock", map[string]wireCase{
		"another model's calls": {claude, list(foreignCalls+"]", aTool, think), list(`"status":"error"`, `"temperature":1}`), list("thinking", `"hm"`)},
		"no tools on offer":     {claude, list(foreignCalls + "]"), list("Result of call b"), list("toolConfig")},
		"the choice none":       {claude, list(foreignCalls+"]", aTool, `"toolChoice":"none"`), list("Error: down"), list("toolConfig")},
		"results alone":         {llama, list(foreignCalls+`,{"role":"user","parts":[{"text":"And?"}]}]`, aTool), list("Error: down"), list("status")},
		"the assistant first":   {nova, list(`"messages":[{"role":"assistant","parts":[{"text":"Hi"}]},{"role":"user","parts":[{"text":" "}]}]`), list("Hi"), nil},
		"two documents":         {nova, list(`"messages":[{"role":"user","parts":[` + pdf + "," + pdf + `]}]`), list("q1 pdf (2)"), nil},
		"a budget":              {claude, list(aQuestion, think, `"maxTokens":3000`), list(`"budget_tokens":1500`), nil},
		"an effort":             {"global.anthropic.claude-sonnet-5", list(aQuestion, think), list("adaptive"), nil},
		"Nova's effort":         {nova, list(aQuestion, think), list(`"maxReasoningEffort":"low"`), nil},
		"Bedrock's format":      {claude, list(aQuestion, aSchema), list("outputConfig"), list("toolConfig")},
		"a schema as a tool":    {nova, list(aQuestion, aSchema), list("toolChoice"), nil},
		"a schema in words":     {llama, list(aQuestion, aSchema), list("must fit"), list("toolConfig")},
	})
}

func TestBedrockReranksInTheTextsOrder(t *testing.T) {
	for _, id := range list("cohere.rerank-v3-5:0", "amazon.rerank-v1:0") {
		_, model := target{"bedrock", id}.start(t)
		reply, err := model.(provider.Reranker).Rerank(t.Context(), &modelv1.RerankRequest{Query: "cat", Texts: append(slices.Repeat(list("dog"), 1001), "a cat")})
		if err != nil || slices.Index(reply.GetScores(), 0.9) != 1001 {
			t.Error(id, err)
		}
	}
}

func TestBedrockImages(t *testing.T) {
	const nova, stability = "amazon.nova-canvas-v1:0", "stability.stable-image-core-v1:1"
	for _, c := range []struct{ id, fields, want string }{
		{nova, `"count":2,"width":512,"cfgScale":8`, "image-2.png"},
		{stability, `"count":2,"aspectRatio":"16:9","outputFormat":"jpeg"`, "image-2.jpeg"},
		{nova, `"cfgScale":20`, "from 1.1 to 10"},
		{nova, `"width":500`, "multiples of 16"},
		{nova, `"count":6`, "from 1 to 5"},
		{nova, `"seed":858993460`, "to 858993459"},
		{stability, `"width":512`, "takes aspect_ratio"},
		{stability, `"aspectRatio":"4:3"`, "one of 1:1"},
	} {
		fake, model := target{"bedrock", c.id}.start(t, providers.Reply{})
		reply, err := model.(provider.Painter).GenerateImage(t.Context(), fromFields(t, &modelv1.GenerateImageRequest{}, `"prompt":"a mill"`, c.fields))
		if err == nil && reply.GetImages()[len(reply.GetImages())-1].GetName() != c.want || err != nil && (!strings.Contains(err.Error(), c.want) || len(fake.Requests()) > 0) {
			t.Error(c.fields, reply, err)
		}
	}
	fake, painter := target{"bedrock", nova}.start(t, providers.Reply{})
	if _, err := painter.(provider.Painter).GenerateImage(t.Context(), &modelv1.GenerateImageRequest{Prompt: "a mill"}); err != nil || !strings.Contains(string(fake.Requests()[0].Body), `"cfgScale":8`) {
		t.Error("the default scale was not sent", err)
	}
	for _, id := range list(nova, stability) {
		_, model := target{"bedrock", id}.start(t, providers.Reply{Refusal: true})
		if _, err := model.(provider.Painter).GenerateImage(t.Context(), &modelv1.GenerateImageRequest{Prompt: "a mill"}); provider.FailureIn(err) != provider.Refused {
			t.Error(id, err)
		}
	}
}
