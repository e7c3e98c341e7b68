package bedrock

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	cohereBatch   = 96
	cohereLongest = 2048 // characters, before v4
)

// Embed implements provider.Embedder.
func (m *Model) Embed(ctx context.Context, req *modelv1.EmbedRequest) (*modelv1.EmbedResponse, error) {
	var sizes []int32
	batch, embed := provider.Batch{Texts: 1}, m.titan(req)
	switch {
	case m.is("titan-embed-text-v2"):
		sizes = []int32{256, 512, 1024}
	case m.is("titan-embed-text-v1", "titan-embed-g1-text"):
		sizes = []int32{1536}
	case m.is("cohere.embed-v4"):
		sizes, batch, embed = []int32{256, 512, 1024, 1536}, provider.Batch{Texts: cohereBatch, Bytes: 10 << 20}, m.cohere(req)
	case m.is("cohere.embed"):
		sizes, batch, embed = []int32{1024}, provider.Batch{Texts: cohereBatch}, m.cohere(req)
		if i := slices.IndexFunc(req.GetTexts(), func(text string) bool { return utf8.RuneCountInString(text) > cohereLongest }); i >= 0 {
			return nil, m.endpoint.Fault(m.id, provider.TooLong, "texts[%d] is longer than the %d characters that this model takes", i, cohereLongest)
		}
	default:
		return nil, m.unsupported("embeddings on Bedrock need a Titan text or Cohere model, such as amazon.titan-embed-text-v2:0")
	}
	if req.Dimensions != nil && !slices.Contains(sizes, req.GetDimensions()) {
		return nil, m.unsupported("dimensions must be one of %v, not %d", sizes, req.GetDimensions())
	}
	return m.endpoint.EmbedInBatches(ctx, m.id, req, batch, embed)
}

func (m *Model) titan(req *modelv1.EmbedRequest) provider.EmbedFunc {
	return func(ctx context.Context, texts []string) ([][]float32, uint32, error) {
		body := object{"inputText": texts[0]}
		if req.Dimensions != nil && m.is("-v2") {
			body["dimensions"] = req.GetDimensions()
		}
		var reply struct {
			Embedding []float32 `json:"embedding"`
			Tokens    uint32    `json:"inputTextTokenCount"`
		}
		_, err := m.invoke(ctx, body, &reply)
		return [][]float32{reply.Embedding}, reply.Tokens, err
	}
}

func (m *Model) cohere(req *modelv1.EmbedRequest) provider.EmbedFunc {
	return func(ctx context.Context, texts []string) ([][]float32, uint32, error) {
		body := object{"texts": texts, "input_type": "search_document"}
		if req.GetQuery() {
			body["input_type"] = "search_query"
		}
		if !m.is("embed-v4") {
			body["truncate"] = "END" // A text of few enough characters may still pass 512 tokens.
		} else if req.Dimensions != nil {
			body["output_dimension"] = req.GetDimensions()
		}
		var reply struct {
			Embeddings cohereVectors `json:"embeddings"`
		}
		header, err := m.invoke(ctx, body, &reply)
		return reply.Embeddings.Float, inputTokens(header), err
	}
}

// cohereVectors come as a list, or in an object by their type.
type cohereVectors struct {
	Float [][]float32 `json:"float"`
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (v *cohereVectors) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '[' {
		return json.UnmarshalDecode(in, &v.Float)
	}
	type byType cohereVectors
	return json.UnmarshalDecode(in, (*byType)(v))
}

func inputTokens(header http.Header) uint32 {
	tokens, _ := strconv.ParseUint(header.Get("X-Amzn-Bedrock-Input-Token-Count"), 10, 32)
	return uint32(tokens)
}
