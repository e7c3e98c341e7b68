package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestEmbeddingsScoresAndImages(t *testing.T) {
	m := &models{}
	c := m.serve(t)
	post := func(line string) reply { return c.do(line, strings.NewReader("\uFEFF"+openAIRequests[line])) }
	post("POST /v1/embeddings").wantWithin(`"index":0,"embedding":[0.1,-2]}],"model":"c/m"`)
	m.wantAsked(t, `model: "m" texts: "a" query: true dimensions: 2`)
	c.do("POST /v1/embeddings", strings.NewReader(`{"model": "m", "input": ["a"], "encoding_format": "base64"}`)).wantWithin(`"embedding":"zczMPQAAAMA="`)
	post("POST /v1/rerank").wantWithin(`"results":[{"index":1,"relevance_score":0.9,"document":{"text":"b"}},{"index":0,"relevance_score":0.2,"document":{"text":"a"}}]`)
	m.wantAsked(t, `model: "m" query: "q" texts: ["a", "b", "c"]`)
	post("POST /v1/images/generations").wantWithin(`"data":[{"b64_json":"cG5n","media_type":"image/png"}]`)
	m.wantAsked(t, `model: "m" prompt: "p" count: 1 width: 512 height: 256 seed: 0`)

	for _, bad := range [][3]string{
		{"embeddings", `{"model": "m", "input": [[1, 2]]}`, "input[0]: must be a text; token ids"},
		{"embeddings", `{"model": "m", "input": []}`, "input: needs"},
		{"embeddings", `{"model": "m", "input": "a", "dimension": 2}`, "dimension: no such field"},
		{"embeddings", `{"model": "m", "input": "a", "encoding_format": "int8"}`, "encoding_format: "},
		{"embeddings", `[]`, "must be a JSON object"},
		{"rerank", `{"model": "m", "query": "q", "documents": [1]}`, "documents[0]: must be a text or"},
		{"rerank", `{"model": "m", "query": "q", "documents": ["a"], "top_n": -1}`, "top_n: "},
		{"images/generations", `{"model": "m", "prompt": "p", "size": "big"}`, "size: "},
		{"images/generations", `{"model": "m", "prompt": "p", "response_format": "url"}`, "response_format: "},
	} {
		c.do("POST /v1/"+bad[0], strings.NewReader(bad[1])).wantFailure(http.StatusBadRequest, "invalid_request", bad[2])
	}
}

func TestModelsAreListedAndFoundByID(t *testing.T) {
	m := &models{}
	c := m.serve(t)
	c.do("GET /v1/models", nil).wantWithin(`"id":"c/org/m"`, `"owned_by":"c"`, `"id":"smart"`)
	for _, id := range []string{"c/org/m", "c%2Forg%2Fm"} {
		c.do("GET /v1/models/"+id, nil).wantBody(`{"id":"c/org/m","object":"model","created":0,"owned_by":"c"}` + "\n")
		m.wantAsked(t, `connection: "c"`)
	}
	c.do("GET /v1/models/c/other", nil).wantFailure(http.StatusNotFound, "model_not_found", "c/other")
}

func TestOpenAIBodiesFitTheirDescription(t *testing.T) {
	c := answering(finished).serve(t)
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("api.json", must(jsonschema.UnmarshalJSON(c.do("GET /openapi.json", nil).body))); err != nil {
		t.Fatal(err)
	}
	for line, request := range openAIRequests {
		operation := "api.json#/paths/" + strings.ReplaceAll(strings.TrimPrefix(line, "POST "), "/", "~1") + "/post/"
		for place, body := range map[string]string{
			"requestBody": request, "responses/200": c.do(line, strings.NewReader(request)).text(), "responses/default": c.do(line, nil).text(),
		} {
			if err := compiler.MustCompile(operation + place + "/content/application~1json/schema").Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(body)))); err != nil {
				t.Errorf("%s, %s: %v", line, place, err)
			}
		}
	}
}
