package openai

import (
	"context"
	"math"
	"slices"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

var rerankBatch = provider.Batch{Texts: 1000}

// Rerank implements provider.Reranker, in the form that Cohere, Jina, Together, vLLM and llama.cpp share.
func (m *Model) Rerank(ctx context.Context, req *modelv1.RerankRequest) (*modelv1.RerankResponse, error) {
	var scores []float32
	var tokens uint32
	logits := false
	for _, texts := range rerankBatch.Split(req.GetTexts()) {
		var reply struct {
			Results []struct {
				Index int      `json:"index"`
				Score *float32 `json:"relevance_score"`
			} `json:"results"`
			Usage usage `json:"usage"`
		}
		body := object{"model": m.id, "query": req.GetQuery(), "documents": texts, "top_n": len(texts)}
		err := m.fetch(ctx, "rerank", body, &reply, func() bool { return len(reply.Results) > 0 })
		if err != nil {
			return nil, err
		}
		batch := make([]*float32, len(texts))
		for _, result := range reply.Results {
			if result.Index >= 0 && result.Index < len(batch) {
				batch[result.Index] = result.Score
			}
		}
		if slices.Contains(batch, nil) {
			return nil, m.endpoint.Fault(m.id, provider.Broken, "the server did not score each of %d texts", len(texts))
		}
		for _, score := range batch {
			scores, logits = append(scores, *score), logits || *score < 0 || *score > 1
		}
		tokens += reply.Usage.neutral().GetTotalTokens()
	}
	if logits { // as llama.cpp gives for most models
		for i, score := range scores {
			scores[i] = float32(1 / (1 + math.Exp(-float64(score))))
		}
	}
	return &modelv1.RerankResponse{Scores: scores, Usage: &modelv1.Usage{InputTokens: tokens, TotalTokens: tokens}}, nil
}
