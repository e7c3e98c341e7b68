package connection

import (
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// defaultAddress is the address of a document that gives none, or "" if its type has no usual one.
func defaultAddress(document *flowv1.Connection) string {
	switch document.GetType() {
	case "openai":
		return "https://api.openai.com/v1"
	case "anthropic":
		return "https://api.anthropic.com"
	case "gemini", "google":
		return "https://generativelanguage.googleapis.com"
	case "bedrock", "aws":
		return AWSAddress("bedrock-runtime", document.GetRegion())
	case "deepseek":
		return "https://api.deepseek.com"
	case "qwen":
		return "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"
	case "groq", "llama":
		return "https://api.groq.com/openai/v1"
	case "mistral":
		return "https://api.mistral.ai/v1"
	case "kimi":
		return "https://api.moonshot.ai/v1"
	case "openrouter":
		return "https://openrouter.ai/api/v1"
	case "together":
		return "https://api.together.xyz/v1"
	case "tavily":
		return "https://api.tavily.com"
	case "brave":
		return "https://api.search.brave.com"
	case Webhook:
		return "https://webhook.invalid" // A secret needs an origin, and this one leads nowhere.
	case "ollama":
		return "http://localhost:11434/v1"
	default:
		return ""
	}
}

// secretHeader returns the header in which a type of service expects its secret.
func secretHeader(kind, secret string) (name, value string) {
	switch kind {
	case "anthropic":
		return "X-Api-Key", secret
	case "gemini", "google":
		return "X-Goog-Api-Key", secret
	case "qdrant", "pinecone":
		return "Api-Key", secret
	case "brave":
		return "X-Subscription-Token", secret
	default:
		return "Authorization", "Bearer " + secret
	}
}
