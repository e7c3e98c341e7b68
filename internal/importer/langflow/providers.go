package langflow

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// provider is a service for models.
type provider struct {
	// kind is the type of its connection, and variable the usual one for its key, if it needs one.
	kind, variable string
	// address is the one that Langflow uses unless it is told another.
	address string
	// own says that the connection's type stands for this very service.
	own bool
}

// providerNoise is what the names of components and providers have beside the service's name.
var providerNoise = regexp.MustCompile(`[^a-z0-9]|embeddings?|component|model|converse|chat`)

// providerOf knows a provider by its name or by the type of one of its components. The name is empty for any other.
func providerOf(title string) (string, provider) {
	name := providerNoise.ReplaceAllString(strings.ToLower(title), "")
	name = cmp.Or(map[string]string{
		"googlegenerativeai": "google", "gemini": "google", "amazonbedrock": "bedrock", "mistralai": "mistral", "mistalai": "mistral",
		"azureopenai": "azure", "novitaai": "novita", "aimlapi": "aiml", "togetherai": "together",
	}[name], name)
	p, known := map[string]provider{
		"openai":     {"openai", "OPENAI_API_KEY", "https://api.openai.com/v1", true},
		"anthropic":  {"anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com", true},
		"google":     {"google", "GOOGLE_API_KEY", "", true},
		"bedrock":    {"bedrock", "", "", true},
		"groq":       {"groq", "GROQ_API_KEY", "https://api.groq.com", true},
		"mistral":    {"mistral", "MISTRAL_API_KEY", "https://api.mistral.ai/v1", true},
		"deepseek":   {"deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com", true},
		"openrouter": {"openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", true},
		"together":   {"together", "TOGETHER_API_KEY", "https://api.together.xyz/v1", true},
		"ollama":     {"ollama", "", "http://localhost:11434", false},
		"vllm":       {"vllm", "", "http://localhost:8000/v1", false},
		"lmstudio":   {"local", "", "http://localhost:1234/v1", false},
		"azure":      {"openai", "AZURE_OPENAI_API_KEY", "", false},
		"xai":        {"local", "XAI_API_KEY", "https://api.x.ai/v1", false},
		"nvidia":     {"local", "NVIDIA_API_KEY", "https://integrate.api.nvidia.com/v1", false},
		"perplexity": {"local", "PERPLEXITY_API_KEY", "https://api.perplexity.ai", false},
		"sambanova":  {"local", "SAMBANOVA_API_KEY", "https://api.sambanova.ai/v1", false},
		"cohere":     {"local", "COHERE_API_KEY", "https://api.cohere.ai/compatibility/v1", false},
		"novita":     {"local", "NOVITA_API_KEY", "https://api.novita.ai/v3/openai", false},
		"aiml":       {"local", "AIML_API_KEY", "https://api.aimlapi.com/v1", false},
		"cometapi":   {"local", "COMETAPI_KEY", "https://api.cometapi.com/v1", false},
	}[name]
	if !known {
		return "", p
	}
	return name, p
}

func (c *component) isEmbedding() bool { return strings.Contains(c.kind, "Embedding") }

func (c *component) isModel() bool {
	name, _ := providerOf(c.kind)
	return c.is("LanguageModelComponent", "LanguageModel") || name != "" && !c.isEmbedding()
}

// modelName gives a component's own model as CONNECTION/MODEL_ID, or "" if none is chosen.
// The problem, unless empty, is why it cannot be called.
func (c *component) modelName() (model, problem string) {
	c.used = true
	chosen := c.typed("model")
	if chosen.IsList() {
		chosen = chosen.Get("0")
	}
	title := cmp.Or(chosen.Get("provider").String(), c.typed("agent_llm").String(), c.typed("provider").String())
	id := cmp.Or(chosen.Get("name").String(), c.setting("azure_deployment", "model_name", "model_id").String(), chosen.String())
	name, p := providerOf(c.kind)
	if name == "" {
		name, p = providerOf(title)
	}
	switch {
	case name == "" && title == "" && c.kind != "EmbeddingModel" && (c.isEmbedding() || translator(c) == nil):
		return "", unknown(c)
	case name == "" && title != "" && title != "Custom":
		return "", "Headrace has no client for the provider " + title + ". If that copies OpenAI's API, use a connection of the type local."
	case name == "" || id == "":
		return "", ""
	case name == "google":
		id = strings.TrimPrefix(id, "models/")
	}
	return c.modelConnection(name, p) + "/" + id, ""
}

// modelConnection names the connection to a provider. For the usual address and variable, the environment's serves.
func (c *component) modelConnection(name string, p provider) string {
	fields := map[string][]string{
		"ollama": {"ollama_base_url", "base_url"}, "azure": {"azure_endpoint"}, "bedrock": {"endpoint_url"},
	}[name]
	if fields == nil {
		fields = []string{name + "_api_base", name + "_api_url", "api_base", "base_url", "endpoint"}
	}
	typed := strings.TrimRight(c.cleanURL(c.setting(fields...).String()), "/")
	conn := draft.Connection{Name: name, Type: p.kind, BaseURL: cmp.Or(typed, p.address)}
	if p.variable != "" {
		conn.SecretEnv = c.secretVariable(p.variable, "api_key", name+"_api_key")
	} else if !c.field("api_key").Get("value").Empty() {
		c.entry.Differs("Its key was left out. If the server needs one, give its connection a secret_env.")
	}
	usual := conn.BaseURL == p.address || conn.BaseURL+"/v1" == p.address
	switch {
	case name == "bedrock":
		c.Note("Bedrock is called with the server's AWS credentials, in its region.")
		c.ignores("region_name", "endpoint_url", "credentials_profile_name")
		return name
	case p.own && usual && conn.SecretEnv == p.variable:
		c.Note("Set %s for the models of %s.", p.variable, name)
		return name
	case p.own && usual:
		conn.BaseURL = ""
	case name == "ollama":
		conn.BaseURL = strings.TrimSuffix(conn.BaseURL, "/v1") + "/v1"
	case name == "azure":
		conn.BaseURL = cmp.Or(typed, "https://RESOURCE.openai.azure.com") + "/openai/v1"
		c.entry.Differs("It is called through Azure's v1 API, which takes no api_version.")
	case p.kind == "local" && p.variable != "":
		c.entry.Differs("It is called through the provider's copy of OpenAI's API, against which Headrace is not tested.")
	}
	if p.own {
		conn.Name += " custom" // The plain name is the environment's.
	}
	return c.Connection(conn)
}
