package openai

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

// vector is a list of numbers, or their little-endian bytes in base64.
type vector []float32

// UnmarshalJSONFrom takes both.
func (v *vector) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '"' {
		return json.UnmarshalDecode(dec, (*[]float32)(v))
	}
	var packed []byte
	if err := json.UnmarshalDecode(dec, &packed); err != nil {
		return err
	}
	*v = make(vector, len(packed)/4)
	_, err := binary.Decode(packed, binary.LittleEndian, []float32(*v))
	if len(packed)%4 != 0 || slices.ContainsFunc(*v, func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }) {
		return errors.New("not a vector")
	}
	return err
}

type embedding struct {
	Index  int    `json:"index"`
	Vector vector `json:"embedding"`
}

// Embed implements provider.Embedder.
func (m *Model) Embed(ctx context.Context, req *modelv1.EmbedRequest) (*modelv1.EmbedResponse, error) {
	return m.endpoint.EmbedInBatches(ctx, m.id, req, cmp.Or(m.quirks.batch, usualBatch), func(ctx context.Context, texts []string) ([][]float32, uint32, error) {
		body := object{"model": m.id, "input": texts}
		if req.Dimensions != nil {
			body[cmp.Or(m.quirks.dimensions, "dimensions")] = req.GetDimensions()
		}
		if m.endpoint.Connection.Type == "openai" && strings.HasPrefix(m.id, "text-embedding-3") {
			body["encoding_format"] = "base64"
		}
		var reply struct {
			Data  []embedding `json:"data"`
			Usage usage       `json:"usage"`
		}
		if err := m.fetch(ctx, "embeddings", body, &reply, func() bool { return len(reply.Data) > 0 }); err != nil {
			return nil, 0, err
		}
		slices.SortStableFunc(reply.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
		vectors := make([][]float32, len(reply.Data))
		for i, e := range reply.Data {
			vectors[i] = e.Vector
		}
		return vectors, reply.Usage.neutral().GetTotalTokens(), nil
	})
}
