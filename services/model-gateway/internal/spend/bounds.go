package spend

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
)

// No token is shorter than a byte, so a text's size bounds its tokens. The rest is what providers add to it.
const (
	callTokens    = 128
	messageTokens = 16
	toolsTokens   = 1024
	imageTokens   = 50_000
	// widestWindow stands in for a max_input that the price leaves out.
	widestWindow = 1 << 20
	// usualAnswer is the max_tokens of a call under a budget that sets none.
	usualAnswer = 4096
	// A search is up to a hundred pieces of text, and providers cut a text into pieces of some five hundred tokens.
	piecesInSearch = 100
	pieceTokens    = 500
)

// harmlessOptions cannot raise a call's cost beyond its bound, as n, service_tier or another name for max_tokens can.
var harmlessOptions = []string{
	"frequency_penalty", "logit_bias", "logprobs", "metadata", "min_p", "parallel_tool_calls", "presence_penalty", "prompt_cache_key", "reasoning_effort",
	"repetition_penalty", "response_format", "safety_identifier", "seed", "stop", "store", "stream", "stream_options", "temperature", "top_k",
	"top_logprobs", "top_p", "user", "verbosity",
}

// BoundChat returns a copy of req that cannot use more than the bound. The copy streams, so that a failure shows whether the answer had begun.
func BoundChat(req *modelv1.ChatRequest, p *price.Price) (*modelv1.ChatRequest, price.Use, error) {
	var options map[string]json.RawMessage
	if text := req.GetOptionsJson(); text != "" && json.Unmarshal([]byte(text), &options) != nil {
		return nil, price.Use{}, fault.Invalid("INVALID_REQUEST", "options_json must be a JSON object")
	}
	for name := range options {
		if !slices.Contains(harmlessOptions, name) {
			return nil, price.Use{}, fault.Invalid("INVALID_REQUEST", "the option %s could change what the call costs, and is refused under a budget", fault.Quote(name))
		}
	}
	bounded := proto.CloneOf(req)
	bounded.Whole, bounded.Origin = false, nil
	if bounded.MaxTokens == nil {
		bounded.MaxTokens = new(int32(min(usualAnswer, cmp.Or(p.MaxOutput, usualAnswer))))
	}
	use := price.Use{Input: callTokens + int64(proto.Size(bounded)), Output: int64(bounded.GetMaxTokens())}
	if len(req.GetTools()) > 0 || req.GetOutputSchemaJson() != "" {
		use.Input += toolsTokens
	}
	opaque := false
	for _, message := range req.GetMessages() {
		for _, part := range message.GetParts() {
			use.Input += messageTokens
			switch mediaType := strings.ToLower(part.GetAttachment().GetMediaType()); {
			case strings.HasPrefix(mediaType, "image/"):
				use.Input += imageTokens - int64(len(part.GetAttachment().GetData()))
			case part.GetAttachment() != nil && !strings.HasPrefix(mediaType, "text/") && !strings.Contains(mediaType, "json"):
				opaque = true // A small PDF may have many pages.
			}
		}
	}
	if opaque {
		use.Input = cmp.Or(p.MaxInput, widestWindow)
	}
	return bounded, use, nil
}

// BoundTexts bounds texts that are each read together with a query, which may be empty.
func BoundTexts(query string, texts []string) price.Use {
	var use price.Use
	for _, text := range texts {
		tokens := int64(len(query) + len(text))
		use.Input, use.Searches = use.Input+tokens+messageTokens, use.Searches+tokens/pieceTokens+1
	}
	use.Searches = Searches(int(use.Searches))
	return use
}

// Searches is how many searches the reranking of so many texts is billed as.
func Searches(texts int) int64 { return int64(texts+piecesInSearch-1) / piecesInSearch }

// BoundImages bounds a drawing. A model that is billed by the token is taken to spend at most imageTokens on each image.
func BoundImages(req *modelv1.GenerateImageRequest) price.Use {
	count := int64(max(1, req.GetCount()))
	return price.Use{Images: count, Input: callTokens + int64(len(req.GetPrompt())+len(req.GetNegativePrompt())), Output: count * imageTokens}
}
