package gemini

import (
	"context"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// bytesPerToken estimates usage where the API reports none, so that a budget still counts the call.
const bytesPerToken = 4

// Embed implements provider.Embedder.
func (m *Model) Embed(ctx context.Context, req *modelv1.EmbedRequest) (*modelv1.EmbedResponse, error) {
	task := "RETRIEVAL_DOCUMENT"
	if req.GetQuery() {
		task = "RETRIEVAL_QUERY"
	}
	return m.endpoint.EmbedInBatches(ctx, m.id, req, provider.Batch{Texts: 100}, func(ctx context.Context, texts []string) ([][]float32, uint32, error) {
		requests, estimate := make([]object, len(texts)), 0
		for i, text := range texts {
			requests[i] = object{"model": "models/" + m.id, "content": content{Parts: []part{textPart(text)}}, "taskType": task}
			if req.Dimensions != nil {
				requests[i]["outputDimensionality"] = req.GetDimensions()
			}
			estimate += (len(text) + bytesPerToken - 1) / bytesPerToken
		}
		body, err := provider.Encode(object{"requests": requests}, nil)
		if err != nil {
			return nil, 0, err
		}
		var reply struct {
			Embeddings []struct {
				Values []float32 `json:"values"`
			} `json:"embeddings"`
			Usage usage `json:"usageMetadata"`
		}
		reply.Usage.Prompt = uint32(estimate)
		err = m.fetch(ctx, provider.Request{Path: m.method("batchEmbedContents"), Body: body}, &reply)
		vectors := make([][]float32, len(reply.Embeddings))
		for i, embedding := range reply.Embeddings {
			vectors[i] = embedding.Values
		}
		return vectors, reply.Usage.Prompt, err
	})
}
