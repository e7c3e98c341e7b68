package providers

import (
	"cmp"
	"encoding/binary"
	"net/http"
	"slices"
	"strings"
)

func (x *exchange) readEmbeddings(body loose, o *objections) func(Reply) {
	x.Kind = "embed"
	size := 0
	for _, input := range body.list("input") {
		x.Texts, size = append(x.Texts, input.text()), size+len(input.text())
	}
	api := x.server.API
	most := cmp.Or(map[string]int{"qwen": 10, "mistral": 512}[api], 2048)
	o.when(len(x.Texts) == 0 || len(x.Texts) > most || slices.Contains(x.Texts, ""), "input must be 1 to %d strings, none empty", most)
	o.when(size/2 > cmp.Or(map[string]int{"mistral": 16384}[api], 300_000), "too many tokens in the batch")
	o.when(body.has("dimensions") && (api == "mistral" || x.Model == "text-embedding-ada-002"), "dimensions is not supported")
	return func(reply Reply) {
		var data []object
		for i, text := range slices.Backward(x.Texts) { // Only the index gives the order.
			vector := Vector(text, cmp.Or(body.number("dimensions"), body.number("output_dimension"), 4))
			entry := object{"index": i, "embedding": vector}
			if body.text("encoding_format") == "base64" {
				entry["embedding"], _ = binary.Append(nil, binary.LittleEndian, vector)
			}
			data = append(data, entry)
		}
		tokens := cmp.Or(reply.InputTokens, len(x.Texts))
		x.json(http.StatusOK, object{"object": "list", "data": data, "usage": object{"prompt_tokens": tokens, "total_tokens": tokens}})
	}
}

// readRerank scores a text high if it holds the query: as a logit on a local server, as llama.cpp does, and otherwise from 0 to 1.
func (x *exchange) readRerank(body loose, o *objections) func(Reply) {
	x.Kind = "rerank"
	for _, document := range body.list("documents") {
		x.Texts = append(x.Texts, document.text())
	}
	o.when(len(x.Texts) == 0 || len(x.Texts) > 1000 || body.text("query") == "", "a query and 1 to 1000 documents are required")
	return func(reply Reply) {
		high, low := 0.9, 0.1
		if x.server.API == "local" {
			high, low = 6, -6
		}
		var results []object
		for i, text := range x.Texts {
			if strings.Contains(text, body.text("query")) {
				results = slices.Insert(results, 0, object{"index": i, "relevance_score": high})
			} else {
				results = append(results, object{"index": i, "relevance_score": low})
			}
		}
		x.json(http.StatusOK, object{"results": results, "usage": object{"total_tokens": reply.InputTokens}})
	}
}

func (x *exchange) readImages(body loose, o *objections) func(Reply) {
	x.Kind, x.Texts = "image", []string{body.text("prompt")}
	inline := inFamily(x.Model, "gpt-image")
	o.when(inline && body.has("response_format"), "Unknown parameter: response_format")
	o.when(x.server.API == "openai" && body.has("seed", "negative_prompt", "guidance_scale", "width", "aspect_ratio"), "Unknown parameter")
	return func(reply Reply) {
		entry := object{"url": "https://images.invalid/1.png"}
		if format := body.text("response_format"); inline || format == "b64_json" || format == "base64" {
			entry = object{"b64_json": []byte("\x89PNG\r\n\x1a\nfake")}
		}
		if reply.Refusal {
			x.json(http.StatusBadRequest, x.compatibleError("content_policy_violation", reply.Message))
			return
		}
		x.json(http.StatusOK, object{"data": slices.Repeat([]object{entry}, max(body.number("n"), 1))})
	}
}

func (x *exchange) readModels() func(Reply) {
	x.Kind = "models"
	return func(Reply) {
		models := []object{{"id": x.server.Model, "object": "model"}}
		if x.server.API == "together" {
			x.json(http.StatusOK, models)
			return
		}
		x.json(http.StatusOK, object{"object": "list", "data": models})
	}
}
