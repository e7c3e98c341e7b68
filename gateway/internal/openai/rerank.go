package openai

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

// rerankRequest has the shape that Cohere, Jina and vLLM share, since OpenAI has no such call.
type rerankRequest struct {
	Model           string     `json:"model"`
	Query           string     `json:"query"`
	Documents       []document `json:"documents"`
	TopN            *int32     `json:"top_n"`
	ReturnDocuments bool       `json:"return_documents"`
}

// document is read from a text, too.
type document struct {
	Text string `json:"text"`
}

func (document) forms() string { return `a text or {"text": TEXT}` }

func (d *document) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type plain document
	switch dec.PeekKind() {
	case '"':
		return json.UnmarshalDecode(dec, &d.Text)
	case '{':
		return json.UnmarshalDecode(dec, (*plain)(d))
	default:
		return errOtherForm
	}
}

type ranked struct {
	Index    int       `json:"index"`
	Score    float32   `json:"relevance_score"`
	Document *document `json:"document,omitzero"`
}

func (f *Face) rerank(ctx context.Context, w http.ResponseWriter, _ *http.Request, body []byte) error {
	var asked rerankRequest
	switch err := decodeStrictly(body, &asked); {
	case err != nil:
		return err
	case len(asked.Documents) == 0:
		return badField("documents", "needs at least one text")
	case asked.TopN != nil && *asked.TopN < 1:
		return badField("top_n", "must be at least 1")
	}
	req := &modelv1.RerankRequest{Model: asked.Model, Query: asked.Query}
	for _, d := range asked.Documents {
		req.Texts = append(req.Texts, d.Text)
	}
	got, err := f.Models.Rerank(ctx, req)
	if err != nil {
		return err
	}
	if len(got.GetScores()) != len(req.Texts) {
		return fmt.Errorf("got %d scores for %d texts", len(got.GetScores()), len(req.Texts))
	}
	results := make([]ranked, len(req.Texts))
	for i, score := range got.GetScores() {
		if results[i] = (ranked{Index: i, Score: score}); asked.ReturnDocuments {
			results[i].Document = &asked.Documents[i]
		}
	}
	slices.SortStableFunc(results, func(a, b ranked) int { return cmp.Compare(b.Score, a.Score) })
	if asked.TopN != nil {
		results = results[:min(len(results), int(*asked.TopN))]
	}
	return reply(w, struct {
		Model   string   `json:"model"`
		Results []ranked `json:"results"`
		Usage   *usage   `json:"usage"`
	}{got.GetModel(), results, usageOf(got.GetUsage())})
}
