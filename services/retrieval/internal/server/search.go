package server

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/tags"
)

const (
	defaultTopK = 4
	// rerankDepth is the fewest passages that a reranker is shown.
	rerankDepth = 30

	byKeyword = "keyword"
	byVector  = "vector"
	byBoth    = "hybrid"
)

// Search implements RetrievalService.
func (s *Server) Search(ctx context.Context, req *retrievalv1.SearchRequest) (*retrievalv1.SearchResponse, error) {
	filter, err := s.object("filter", req.GetFilterJson())
	if err != nil {
		return nil, err
	}
	k, err := s.define(ctx, req.GetName(), req.GetPinned())
	if err != nil {
		return nil, err
	}
	k.base, err = s.Store.Base(ctx, req.GetName())
	if fault.Reason(err) == store.ReasonNoBase && k.definition != nil {
		return &retrievalv1.SearchResponse{}, nil
	} else if err != nil {
		return nil, err
	}
	topK, reranks := cmp.Or(int(req.GetTopK()), defaultTopK), k.definition.GetReranker() != ""
	if req.GetRerankThreshold() > 0 && !reranks {
		return nil, fault.Refused("NO_RERANKER", "rerank_threshold: the knowledge base %q has no reranker; name one in its definition, or use min_score", k.base.Name)
	}
	r := &ranking{knowledge: k, query: req.GetQuery(), tags: tags.Of(filter), limit: topK, least: req.GetMinScore()}
	if reranks {
		r.limit = max(topK, rerankDepth)
	}
	if r.mode, err = k.chooseMode(req.GetMode()); err != nil {
		return nil, err
	}
	if strings.TrimSpace(r.query) == "" || k.base.Chunks == 0 {
		return &retrievalv1.SearchResponse{}, nil
	}
	hits, err := r.find(ctx)
	if err == nil && reranks && len(hits) > 0 {
		hits, err = k.rerank(ctx, r.query, hits, req.GetRerankThreshold())
	}
	if err != nil {
		return nil, err
	}
	reply := &retrievalv1.SearchResponse{Usage: k.usage}
	for _, h := range hits[:min(len(hits), topK)] {
		reply.Results = append(reply.Results, &retrievalv1.SearchResult{
			Text: h.passage.Chunks[0].Text, Score: &h.score, DocumentId: h.passage.ID, Title: h.passage.Title,
			MetadataJson: string(value.JSON(tags.Merge(h.passage.Metadata, h.passage.Chunks[0].Metadata))),
		})
	}
	return reply, nil
}

func (k *knowledge) chooseMode(asked string) (string, error) {
	switch {
	case asked == byKeyword || k.base.Model == "" && (asked == "" || k.base.Chunks == 0):
		return byKeyword, nil
	case k.base.Model == "":
		return "", fault.Refused("NO_EMBEDDINGS", "mode: the knowledge base %q has no vectors; give it an embedding_model and ingest its documents again", k.base.Name)
	default:
		return cmp.Or(asked, byBoth), k.chooseModel("")
	}
}

func (k *knowledge) rerank(ctx context.Context, query string, hits []hit, threshold float64) ([]hit, error) {
	req := &modelv1.RerankRequest{Model: k.definition.GetReranker(), Query: query, Origin: k.pinned.GetReranker()}
	for _, h := range hits {
		req.Texts = append(req.Texts, h.passage.Passage(0))
	}
	reply, err := k.Models.Rerank(ctx, req)
	if err != nil {
		return nil, fault.Relay(err)
	}
	k.count(reply.GetUsage())
	for i, score := range reply.GetScores() {
		hits[i].score = shown(score)
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return slices.DeleteFunc(hits, func(h hit) bool { return h.score < threshold }), nil
}

// shown rounds a score to the digits that mean something, so that a threshold compares with what the caller sees.
func shown(score float32) float64 { return math.Round(float64(score)*1e6) / 1e6 }
