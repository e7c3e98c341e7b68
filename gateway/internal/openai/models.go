package openai

import (
	"context"
	"net/http"
	"slices"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

const reasonNoModel = "MODEL_NOT_FOUND"

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

// modelOf makes a model's connection its owner. A named model has none.
func modelOf(id string) model {
	owner, _, direct := strings.Cut(id, "/")
	if !direct {
		owner = "headrace"
	}
	return model{ID: id, Object: "model", OwnedBy: owner}
}

func flowModel(ref string, s *registryv1.Signature) model {
	return model{ID: flowPrefix + ref, Object: "model", Created: s.GetCreateTime().GetSeconds(), OwnedBy: "flow"}
}

func (f *Face) listModels(ctx context.Context, w http.ResponseWriter, _ *http.Request, _ []byte) error {
	got, err := f.Models.ListModels(ctx, &modelv1.ListModelsRequest{})
	if err != nil {
		return err
	}
	models := make([]model, len(got.GetModels()))
	for i, id := range got.GetModels() {
		models[i] = modelOf(id)
	}
	signatures, err := f.Flows.Runnable(ctx)
	if err != nil {
		return err
	}
	for _, signature := range signatures {
		models = append(models, flowModel(signature.GetName(), signature))
	}
	return reply(w, list[model]{Object: "list", Data: models})
}

func (f *Face) getModel(ctx context.Context, w http.ResponseWriter, r *http.Request, _ []byte) error {
	id, req := strings.TrimPrefix(r.URL.Path, modelPrefix), &modelv1.ListModelsRequest{}
	if ref, ok := strings.CutPrefix(id, flowPrefix); ok {
		signature, err := f.Flows.Signature(ctx, ref)
		if err != nil {
			return err
		}
		return reply(w, flowModel(ref, signature))
	}
	if connection, _, direct := strings.Cut(id, "/"); direct {
		req.Connection = connection
	}
	got, err := f.Models.ListModels(ctx, req)
	if err != nil {
		return err
	}
	if !slices.Contains(got.GetModels(), id) {
		return fault.NotFound(reasonNoModel, "model", id)
	}
	return reply(w, modelOf(id))
}
