package providers

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// readInvoke returns how to answer a request in a model's own format, or why it is refused.
func readInvoke(x *exchange) (func(Reply), string) {
	switch is := func(family string) bool { return strings.Contains(x.Model, family) }; {
	case is("amazon.titan-embed-text"):
		x.Kind = "embed"
		return readTitanEmbed(x, is("-v2"))
	case is("cohere.embed"):
		x.Kind = "embed"
		return readCohereEmbed(x, is("embed-v4"))
	case is(".rerank"):
		x.Kind = "rerank"
		return readBedrockRerank(x, is("cohere."))
	case is("nova-canvas"):
		x.Kind = "image"
		return readNovaImage(x)
	case is("stability."):
		x.Kind = "image"
		return readStabilityImage(x)
	default:
		return nil, "The provided model identifier is invalid."
	}
}

// malformed is the refusal of a body that could not be decoded, or that breaks a rule.
func malformed(why string, broken bool) string {
	if why == "" && broken {
		return "Malformed input request, please reformat your input and try again."
	}
	return why
}

func readTitanEmbed(x *exchange, v2 bool) (func(Reply), string) {
	var r struct {
		InputText  string
		Dimensions int
	}
	why, sizes := decodeKnown(x.Body, &r), []int{1536, 0}
	if x.Texts = []string{r.InputText}; v2 {
		sizes = []int{1024, 0, 256, 512}
	}
	return func(Reply) {
		x.json(http.StatusOK, object{"embedding": Vector(r.InputText, cmp.Or(r.Dimensions, sizes[0])), "inputTextTokenCount": len(words(r.InputText))})
	}, malformed(why, r.InputText == "" || !slices.Contains(sizes, r.Dimensions) || !v2 && r.Dimensions != 0)
}

func readCohereEmbed(x *exchange, v4 bool) (func(Reply), string) {
	var r struct {
		Texts      []string
		Truncate   string
		InputType  string `json:"input_type"`
		Dimensions int    `json:"output_dimension"`
	}
	why := decodeKnown(x.Body, &r)
	x.Texts = r.Texts
	long := slices.ContainsFunc(r.Texts, func(text string) bool { return utf8.RuneCountInString(text) > 2048 })
	return func(Reply) {
		vectors := make([][]float32, len(r.Texts))
		for i, text := range r.Texts {
			vectors[i] = Vector(text, cmp.Or(r.Dimensions, map[bool]int{false: 1024, true: 1536}[v4]))
		}
		x.w.Header().Set("X-Amzn-Bedrock-Input-Token-Count", strconv.Itoa(len(words(strings.Join(r.Texts, " ")))))
		x.json(http.StatusOK, object{"embeddings": map[bool]any{false: vectors, true: object{"float": vectors}}[v4]})
	}, malformed(why, len(r.Texts) == 0 || len(r.Texts) > 96 || !strings.HasPrefix(r.InputType, "search_") || !v4 && (long || r.Dimensions != 0))
}

// readBedrockRerank scores a text that holds the query 0.9 and any other 0.1, best first.
func readBedrockRerank(x *exchange, cohere bool) (func(Reply), string) {
	var r struct {
		Query     string
		Documents []string
		Top       int `json:"top_n"`
		Version   int `json:"api_version"`
	}
	why := decodeKnown(x.Body, &r)
	x.Texts = r.Documents
	return func(Reply) {
		var results []object
		for i, text := range r.Documents {
			if strings.Contains(text, r.Query) {
				results = slices.Insert(results, 0, object{"index": i, "relevance_score": 0.9})
			} else {
				results = append(results, object{"index": i, "relevance_score": 0.1})
			}
		}
		x.json(http.StatusOK, object{"results": results[:cmp.Or(r.Top, len(results))]})
	}, malformed(why, r.Query == "" || len(r.Documents) > 1000 || r.Top > len(r.Documents) || cohere != (r.Version == 2))
}

func readNovaImage(x *exchange) (func(Reply), string) {
	var r struct {
		TaskType              string
		TextToImageParams     struct{ Text, NegativeText string }
		ImageGenerationConfig struct {
			Width, Height, Seed, NumberOfImages int
			Quality                             string
			CfgScale                            float64
		}
	}
	why := decodeKnown(x.Body, &r)
	x.Texts = []string{r.TextToImageParams.Text}
	c, scale := r.ImageGenerationConfig, cmp.Or(r.ImageGenerationConfig.CfgScale, 6.5)
	return func(reply Reply) {
			if reply.Refusal {
				x.json(http.StatusBadRequest, bedrockError(x, "ValidationException", "This request has been blocked by our content filters."))
			} else {
				x.json(http.StatusOK, object{"images": slices.Repeat([][]byte{bedrockPicture("png")}, max(c.NumberOfImages, 1))})
			}
		}, malformed(why, r.TaskType != "TEXT_IMAGE" || utf8.RuneCountInString(x.Texts[0]) > 1024 || c.NumberOfImages > 5 || c.Seed > 858993459 ||
			scale < 1.1 || scale > 10 || c.Width%16+c.Height%16 != 0 || min(c.Width, c.Height) < 320 || max(c.Width, c.Height) > 4096)
}

func readStabilityImage(x *exchange) (func(Reply), string) {
	var r struct {
		Prompt   string
		Seed     uint32
		Negative string `json:"negative_prompt"`
		Ratio    string `json:"aspect_ratio"`
		Format   string `json:"output_format"`
	}
	why := decodeKnown(x.Body, &r)
	x.Texts = []string{r.Prompt}
	return func(reply Reply) {
		if reply.Refusal {
			x.json(http.StatusOK, object{"finish_reasons": []string{"Filter reason: prompt"}})
		} else {
			x.json(http.StatusOK, object{"images": [][]byte{bedrockPicture(r.Format)}, "seeds": []uint32{r.Seed}, "finish_reasons": []any{nil}})
		}
	}, malformed(why, r.Prompt == "" || utf8.RuneCountInString(r.Prompt) > 10000 || !slices.Contains(strings.Fields("1:1 16:9 21:9 2:3 3:2 4:5 5:4 9:16 9:21"), cmp.Or(r.Ratio, "1:1")))
}

// bedrockPicture returns the bytes with which a file of a format begins.
func bedrockPicture(format string) []byte {
	if format == "jpeg" {
		return []byte("\xff\xd8\xff\xe0")
	}
	return []byte("\x89PNG\r\n\x1a\n")
}
