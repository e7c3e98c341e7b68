// Package provider is what the adapters of all model APIs share: their
// interface, their HTTP exchange and the reasons with which they fail.
package provider

import (
	"context"
	"iter"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

// Provider answers chat requests. Adapters implement it, and routing and policies wrap it.
type Provider interface {
	// Chat yields an answer's text and reasoning, unless the request is for the whole, and then either one finish or one error. A provider's failure
	// is a *fault.Error. Ending ctx, or leaving the loop, closes the request to the provider.
	Chat(ctx context.Context, req *modelv1.ChatRequest) iter.Seq2[*modelv1.ChatChunk, error]
}

// An adapter is made for one endpoint and one model id, and also implements those of the following that its API has.
// It makes one try: retries, fallback, limits and prices are the policies' work.

// Embedder embeds any number of texts, in as many requests as its API needs.
type Embedder interface {
	Embed(ctx context.Context, req *modelv1.EmbedRequest) (*modelv1.EmbedResponse, error)
}

// Reranker scores texts against a query.
type Reranker interface {
	Rerank(ctx context.Context, req *modelv1.RerankRequest) (*modelv1.RerankResponse, error)
}

// Painter generates images.
type Painter interface {
	GenerateImage(ctx context.Context, req *modelv1.GenerateImageRequest) (*modelv1.GenerateImageResponse, error)
}

// Lister returns the ids of the models that an endpoint serves.
type Lister interface {
	Models(ctx context.Context) ([]string, error)
}

// The reasons of a finish.
const (
	FinishStop      = "stop"
	FinishLength    = "length"
	FinishToolCalls = "tool_calls"
)

// Text returns a chunk of an answer's text.
func Text(text string) *modelv1.ChatChunk {
	// There is one for each token, so its two halves share an allocation.
	both := &struct {
		chunk   modelv1.ChatChunk
		content modelv1.ChatChunk_Text
	}{}
	both.content.Text, both.chunk.Content = text, &both.content
	return &both.chunk
}

// Reasoning returns a chunk of what the model thought.
func Reasoning(text string) *modelv1.ChatChunk {
	return &modelv1.ChatChunk{Content: &modelv1.ChatChunk_Reasoning{Reasoning: text}}
}

// Finish returns an answer's last chunk.
func Finish(reason string, usage *modelv1.Usage) *modelv1.ChatChunk {
	return &modelv1.ChatChunk{Content: &modelv1.ChatChunk_Finish{Finish: &modelv1.Finish{Reason: reason, Usage: usage}}}
}
