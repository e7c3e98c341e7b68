package openai

import (
	"context"
	"encoding/binary"
	"errors"
	"net/http"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

type embedRequest struct {
	Model          string `json:"model"`
	Input          texts  `json:"input"`
	EncodingFormat string `json:"encoding_format"`
	Dimensions     *int32 `json:"dimensions"`
	InputType      string `json:"input_type"`
	User           string `json:"user"`
}

type embedding struct {
	Object string `json:"object"`
	Index  int    `json:"index"`
	// Embedding is a []float32, or a []byte, which JSON shows as base64.
	Embedding any `json:"embedding"`
}

// list is how OpenAI returns several things.
type list[T any] struct {
	Object string `json:"object"`
	Data   []T    `json:"data"`
	Model  string `json:"model,omitzero"`
	Usage  *usage `json:"usage,omitzero"`
}

func (f *Face) embed(ctx context.Context, w http.ResponseWriter, _ *http.Request, body []byte) error {
	var asked embedRequest
	if err := asked.read(body); err != nil {
		return err
	}
	got, err := f.Models.Embed(ctx, &modelv1.EmbedRequest{Model: asked.Model, Texts: asked.Input, Dimensions: asked.Dimensions, Query: asked.InputType == "query"})
	if err != nil {
		return err
	}
	data := make([]embedding, len(got.GetVectors()))
	for i, vector := range got.GetVectors() {
		data[i] = embedding{"embedding", i, vector.GetValues()}
		if asked.EncodingFormat == "base64" {
			if data[i].Embedding, err = binary.Append(nil, binary.LittleEndian, vector.GetValues()); err != nil {
				return err
			}
		}
	}
	return reply(w, list[embedding]{"list", data, got.GetModel(), usageOf(got.GetUsage())})
}

func (e *embedRequest) read(body []byte) error {
	err := decodeStrictly(body, e)
	switch field, _ := errors.AsType[fieldError](err); {
	case strings.HasPrefix(field.param, "input["):
		return badField(field.param, "must be a text; token ids belong to one model's tokenizer (in LangChain, set check_embedding_ctx_length=False)")
	case err != nil:
		return err
	case len(e.Input) == 0:
		return badField("input", "needs at least one text")
	case e.EncodingFormat != "" && e.EncodingFormat != "float" && e.EncodingFormat != "base64":
		return badField("encoding_format", `must be "float" or "base64", not %s`, fault.Quote(e.EncodingFormat))
	case e.InputType != "" && e.InputType != "query" && e.InputType != "document":
		return badField("input_type", `must be "query" or "document", not %s`, fault.Quote(e.InputType))
	}
	return nil
}
