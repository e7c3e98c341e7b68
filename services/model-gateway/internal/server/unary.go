package server

import (
	"context"
	"slices"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/spend"
)

// job is a call that an adapter of the type T answers in one piece.
type job[T any] struct {
	operation string
	// verb completes "cannot".
	verb   string
	model  string
	origin *modelv1.Origin
	// sameModel allows fallback only to the first model, on other connections.
	sameModel bool
	// divisible says that the adapter may make several requests, so that a failure can follow some that were paid for.
	divisible bool
	bound     func() price.Use
	// call returns the tokens used, and the images or searches.
	call func(context.Context, T) (*modelv1.Usage, price.Use, error)
}

// do returns the model that answered, and the usage with its cost.
func (j job[T]) do(ctx context.Context, s *Server) (model string, usage *modelv1.Usage, _ error) {
	targets, err := s.Router.Resolve(ctx, j.model, j.origin)
	if err != nil {
		return "", nil, err
	}
	if first := targets[0].ID; j.sameModel {
		targets = slices.DeleteFunc(targets, func(t route.Target) bool { return t.ID != first })
	}
	err = s.Policy.Do(ctx, targets, j.origin.GetSingleTry(), func(m *route.Model) (bool, error) {
		adapter, err := route.As[T](m, j.verb)
		if err != nil {
			return false, err
		}
		charge, err := s.Meter.Begin(ctx, m, j.origin, func(*price.Price) (price.Use, error) { return j.bound(), nil })
		if err != nil {
			return false, err
		}
		ctx, call := s.Telemetry.Model(ctx, j.operation, m.Endpoint.Connection, m.ID)
		tokens, extra, err := j.call(ctx, adapter)
		if err != nil {
			call.End(nil, err)
			failure := provider.FailureIn(err)
			atOnce := failure == provider.BadKey || failure == provider.Unsupported || failure.Reason == provider.ReasonInvalid
			s.failed(ctx, m, j.origin, &charge, err, j.divisible && !atOnce)
			return false, err
		}
		model, usage = m.Name, charge.Done(ctx, tokens, extra)
		call.End(usage, nil)
		return true, nil
	})
	return model, usage, err
}

// Embed implements ModelService. Vectors of different models cannot be compared, so it never falls back to another.
func (s *Server) Embed(ctx context.Context, req *modelv1.EmbedRequest) (reply *modelv1.EmbedResponse, _ error) {
	model, usage, err := job[provider.Embedder]{
		operation: telemetry.Embeddings, verb: "embed", model: req.GetModel(), origin: req.GetOrigin(), sameModel: true, divisible: len(req.GetTexts()) > 1,
		bound: func() price.Use { return spend.BoundTexts("", req.GetTexts()) },
		call: func(ctx context.Context, adapter provider.Embedder) (_ *modelv1.Usage, _ price.Use, err error) {
			reply, err = adapter.Embed(ctx, req)
			return reply.GetUsage(), price.Use{}, err
		},
	}.do(ctx, s)
	return &modelv1.EmbedResponse{Vectors: reply.GetVectors(), Usage: usage, Model: model}, err
}

// Rerank implements ModelService.
func (s *Server) Rerank(ctx context.Context, req *modelv1.RerankRequest) (reply *modelv1.RerankResponse, _ error) {
	model, usage, err := job[provider.Reranker]{
		operation: telemetry.Rerank, verb: "rerank", model: req.GetModel(), origin: req.GetOrigin(),
		bound: func() price.Use { return spend.BoundTexts(req.GetQuery(), req.GetTexts()) },
		call: func(ctx context.Context, adapter provider.Reranker) (_ *modelv1.Usage, _ price.Use, err error) {
			reply, err = adapter.Rerank(ctx, req)
			return reply.GetUsage(), price.Use{Searches: spend.Searches(len(req.GetTexts()))}, err
		},
	}.do(ctx, s)
	return &modelv1.RerankResponse{Scores: reply.GetScores(), Usage: usage, Model: model}, err
}

// GenerateImage implements ModelService.
func (s *Server) GenerateImage(ctx context.Context, req *modelv1.GenerateImageRequest) (reply *modelv1.GenerateImageResponse, _ error) {
	model, usage, err := job[provider.Painter]{
		operation: telemetry.Images, verb: "draw images", model: req.GetModel(), origin: req.GetOrigin(), divisible: req.GetCount() > 1,
		bound: func() price.Use { return spend.BoundImages(req) },
		call: func(ctx context.Context, adapter provider.Painter) (_ *modelv1.Usage, _ price.Use, err error) {
			reply, err = adapter.GenerateImage(ctx, req)
			return reply.GetUsage(), price.Use{Images: int64(len(reply.GetImages()))}, err
		},
	}.do(ctx, s)
	return &modelv1.GenerateImageResponse{Images: reply.GetImages(), Usage: usage, Model: model}, err
}
