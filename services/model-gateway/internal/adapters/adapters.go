// Package adapters is the table of provider types: the API that each speaks, and the variables that set it up.
package adapters

import (
	"slices"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/anthropic"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/bedrock"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/gemini"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/openai"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// row is one type of connection.
type row struct {
	kind  string
	adapt func(*provider.Endpoint, string) provider.Provider
	// keys and addresses are the usual variables, of which the first that is set counts.
	keys, addresses []string
	// read, if set, takes the place of reading those. It leaves Transport and Limits unset.
	read func(getenv func(string) string) (*provider.Endpoint, error)
}

func compatible(endpoint *provider.Endpoint, id string) provider.Provider {
	return openai.New(endpoint, id)
}

func claude(endpoint *provider.Endpoint, id string) provider.Provider {
	return anthropic.New(endpoint, id)
}

func google(endpoint *provider.Endpoint, id string) provider.Provider {
	return gemini.New(endpoint, id)
}

func amazon(endpoint *provider.Endpoint, id string) provider.Provider {
	return bedrock.New(endpoint, id)
}

func names(variables ...string) []string { return variables }

var table = []row{
	{kind: "openai", adapt: compatible, keys: names("OPENAI_API_KEY"), addresses: names("OPENAI_BASE_URL")},
	{kind: "anthropic", adapt: claude, keys: names("ANTHROPIC_API_KEY"), addresses: names("ANTHROPIC_BASE_URL")},
	{kind: "gemini", adapt: google, keys: names("GEMINI_API_KEY", "GOOGLE_API_KEY"), addresses: names("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL")},
	{kind: "google", adapt: google, keys: names("GOOGLE_API_KEY", "GEMINI_API_KEY"), addresses: names("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL")},
	{kind: "bedrock", adapt: amazon, read: readAWS("bedrock")},
	{kind: "aws", adapt: amazon, read: readAWS("aws")},
	{kind: "deepseek", adapt: compatible, keys: names("DEEPSEEK_API_KEY"), addresses: names("DEEPSEEK_BASE_URL")},
	{kind: "qwen", adapt: compatible, keys: names("DASHSCOPE_API_KEY", "QWEN_API_KEY"), addresses: names("DASHSCOPE_BASE_URL", "QWEN_BASE_URL")},
	{kind: "groq", adapt: compatible, keys: names("GROQ_API_KEY"), addresses: names("GROQ_BASE_URL")},
	{kind: "llama", adapt: compatible, keys: names("GROQ_API_KEY"), addresses: names("GROQ_BASE_URL")},
	{kind: "mistral", adapt: compatible, keys: names("MISTRAL_API_KEY"), addresses: names("MISTRAL_BASE_URL")},
	{kind: "kimi", adapt: compatible, keys: names("MOONSHOT_API_KEY", "KIMI_API_KEY"), addresses: names("MOONSHOT_BASE_URL", "KIMI_BASE_URL")},
	{kind: "openrouter", adapt: compatible, keys: names("OPENROUTER_API_KEY"), addresses: names("OPENROUTER_BASE_URL")},
	{kind: "together", adapt: compatible, keys: names("TOGETHER_API_KEY"), addresses: names("TOGETHER_BASE_URL")},
	{kind: "local", adapt: compatible, keys: names("LOCAL_API_KEY"), addresses: names("LOCAL_BASE_URL")},
	{kind: "ollama", adapt: compatible, keys: names("OLLAMA_API_KEY"), addresses: names("OLLAMA_BASE_URL")},
	{kind: "vllm", adapt: compatible, keys: names("VLLM_API_KEY"), addresses: names("VLLM_BASE_URL")},
	{kind: "openshift", adapt: compatible, keys: names("OPENSHIFT_AI_TOKEN"), addresses: names("OPENSHIFT_AI_BASE_URL")},
}

// For returns the adapter of one model, which may also be a provider.Embedder, Reranker, Painter or Lister.
// It is cheap enough to call for each request. A Lister needs no model id.
func For(endpoint *provider.Endpoint, modelID string) (provider.Provider, error) {
	conn := endpoint.Connection
	if i := slices.IndexFunc(table, func(r row) bool { return r.kind == conn.Type }); i >= 0 {
		return table[i].adapt(endpoint, modelID), nil
	}
	return nil, fault.Invalid("INVALID_MODEL", "connection %s has the type %s, which serves no models; use a provider's type, such as openai or local",
		fault.Quote(conn.Name), conn.Type)
}

// Types returns the types of connection that serve models.
func Types() []string {
	kinds := make([]string, len(table))
	for i, r := range table {
		kinds[i] = r.kind
	}
	return kinds
}
