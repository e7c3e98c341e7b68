package openai

import (
	"context"
	"net/http"
	"slices"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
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

func (f *Face) listModels(ctx context.Context, w http.ResponseWriter, _ string, _ []byte) error {
	got, err := f.Models.ListModels(ctx, &modelv1.ListModelsRequest{})
	if err != nil {
		return err
	}
	models := make([]model, len(got.GetModels()))
	for i, id := range got.GetModels() {
		models[i] = modelOf(id)
	}
	return reply(w, list[model]{Object: "list", Data: models})
}

func (f *Face) getModel(ctx context.Context, w http.ResponseWriter, path string, _ []byte) error {
	id, req := strings.TrimPrefix(path, modelPrefix), &modelv1.ListModelsRequest{}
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
