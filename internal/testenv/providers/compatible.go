package providers

import (
	"cmp"
	"net/http"
	"strings"
)

// compatibleDialect returns the fake of OpenAI, or of a server that copies it.
func compatibleDialect(api string) (dialect, bool) {
	row, ok := map[string]struct{ prefix, model string }{
		"openai": {"OPENAI", "gpt-4o-mini"}, "deepseek": {"DEEPSEEK", "deepseek-v4-flash"}, "qwen": {"DASHSCOPE", "qwen3-32b"},
		"groq": {"GROQ", "openai/gpt-oss-120b"}, "llama": {"GROQ", "llama-3.3-70b-versatile"}, "mistral": {"MISTRAL", "mistral-small-latest"},
		"kimi": {"MOONSHOT", "kimi-k2.5"}, "openrouter": {"OPENROUTER", "anthropic/claude-haiku-4.5"}, "together": {"TOGETHER", "Qwen/Qwen3-32B"},
		"local": {"LOCAL", "qwen3"}, "ollama": {"OLLAMA", "qwen3"}, "vllm": {"VLLM", "qwen3"}, "openshift": {"OPENSHIFT_AI", "granite"},
	}[api]
	d := dialect{path: "/v1", model: row.model, variables: usual(row.prefix), serve: serveCompatible}
	if api == "openshift" {
		d.variables = func(baseURL string) map[string]string {
			return map[string]string{"OPENSHIFT_AI_TOKEN": Key, "OPENSHIFT_AI_BASE_URL": baseURL}
		}
	}
	return d, ok
}

func serveCompatible(x *exchange) {
	body := decodeLoose(x.Body)
	x.Model, x.Stream = body.text("model"), body.at("stream").v == true
	if key := x.Header.Get("Authorization"); key != "Bearer "+Key {
		x.refuse(http.StatusUnauthorized, "wrong key", x.compatibleError("invalid_api_key", "Incorrect API key provided: "+strings.TrimPrefix(key, "Bearer ")))
		return
	}
	var o objections
	var answer func(Reply)
	switch route := x.r.Method + " " + x.Path; {
	case route == "POST /v1/chat/completions":
		answer = x.readCompletion(body, &o)
	case route == "POST /v1/responses" && x.server.API == "openai":
		answer = x.readResponse(body, &o)
	case route == "POST /v1/embeddings":
		answer = x.readEmbeddings(body, &o)
	case route == "POST /v1/rerank":
		answer = x.readRerank(body, &o)
	case route == "POST /v1/images/generations":
		answer = x.readImages(body, &o)
	case route == "GET /v1/models":
		answer = x.readModels()
	default:
		x.refuse(http.StatusNotFound, "no such path", x.compatibleError("unknown_url", "unknown request URL"))
		return
	}
	if o.when(x.Kind != "models" && x.Model == "", "you must provide a model"); o.first != "" {
		status := http.StatusBadRequest
		if x.server.API == "mistral" {
			status = http.StatusUnprocessableEntity
		}
		x.refuse(status, o.first, x.compatibleError("invalid_request_error", o.first))
		return
	}
	switch reply := x.accept(); {
	case reply.Quota && (x.server.API == "openrouter" || x.server.API == "deepseek"):
		x.json(http.StatusPaymentRequired, x.compatibleError("", "Insufficient balance"))
	case reply.Quota:
		x.json(http.StatusTooManyRequests, x.compatibleError("insufficient_quota", reply.Message))
	case reply.TooLong:
		x.json(http.StatusBadRequest, x.compatibleError("invalid_request_error", "This model's maximum context length is 8192 tokens."))
	case reply.Status != 0:
		x.json(reply.Status, x.compatibleError("", reply.Message))
	case !x.Stream && reply.ErrorUnder200:
		x.json(http.StatusOK, x.compatibleError("server_error", reply.Message))
	case x.Stream || !x.interrupted(reply):
		answer(reply)
	}
}

func (x *exchange) compatibleError(kind, message string) object {
	report := object{"type": cmp.Or(kind, "error"), "message": message}
	if x.server.API == "mistral" {
		report["object"] = "error"
		return report
	}
	return object{"error": report}
}
