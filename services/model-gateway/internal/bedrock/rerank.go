package bedrock

import (
	"context"
	"slices"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const rerankBatch = 1000

// Rerank implements provider.Reranker. A text's score does not depend on the others, so batches can be joined.
func (m *Model) Rerank(ctx context.Context, req *modelv1.RerankRequest) (*modelv1.RerankResponse, error) {
	if !m.is(".rerank") {
		return nil, m.unsupported("reranking on Bedrock needs a model such as cohere.rerank-v3-5:0 or amazon.rerank-v1:0")
	}
	ranked := &modelv1.RerankResponse{Usage: &modelv1.Usage{}}
	for texts := range slices.Chunk(req.GetTexts(), rerankBatch) {
		body := object{"query": req.GetQuery(), "documents": texts, "top_n": len(texts)}
		if m.is("cohere.") {
			body["api_version"] = 2
		}
		var reply struct {
			Results []struct {
				Index int     `json:"index"`
				Score float32 `json:"relevance_score"`
			} `json:"results"`
		}
		header, err := m.invoke(ctx, body, &reply)
		if err != nil {
			return nil, err
		}
		scores := slices.Repeat([]float32{-1}, len(texts))
		for _, result := range reply.Results {
			if result.Index >= 0 && result.Index < len(scores) {
				scores[result.Index] = min(max(result.Score, 0), 1)
			}
		}
		if slices.Contains(scores, -1) {
			return nil, m.endpoint.Fault(m.id, provider.Broken, "the server did not score every text")
		}
		ranked.Scores = append(ranked.Scores, scores...)
		ranked.Usage.InputTokens += inputTokens(header)
	}
	ranked.Usage.TotalTokens = ranked.GetUsage().GetInputTokens()
	return ranked, nil
}
