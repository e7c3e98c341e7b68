package dify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// wholeHistory is how many turns are loaded where Dify has no window.
const wholeHistory = 50

// connections names the connection that stands for each of Dify's providers.
var connections = map[string]string{
	"openai": "openai", "anthropic": "anthropic", "google": "gemini", "gemini": "gemini", "bedrock": "bedrock", "deepseek": "deepseek",
	"tongyi": "qwen", "groq": "groq", "mistralai": "mistral", "moonshot": "kimi", "openrouter": "openrouter", "togetherai": "together",
	"ollama": "ollama", "vllm": "vllm", "localai": "local",
}

// shortName drops the author and the plug-in from a provider's name.
func shortName(provider string) string { return provider[strings.LastIndexByte(provider, '/')+1:] }

// modelName returns the field model, which is empty for the default model.
func modelName(n *node, model draft.Any) string {
	provider, id := shortName(model.Get("provider").String()), cmp.Or(model.Get("name").String(), model.Get("model").String())
	switch {
	case id != "" && connections[provider] != "":
		return connections[provider] + "/" + id
	case id != "" && (provider == "openai_api_compatible" || provider == "azure_openai"):
		n.entry.Differs("The export lacks the address of the model %s, so it asks the connection openai.", fault.Quote(id))
		return "openai/" + id
	}
	n.entry.Differs("It asks the default model. For %s of %s, add a connection to that provider and name it in model.", fault.Quote(id), fault.Quote(provider))
	return ""
}

// modelFields returns the model and its parameters.
func modelFields(n *node, model draft.Any) *value.Object {
	name, parameters := modelName(n, model), model.Get("completion_params")
	fields, options := draft.Fields("model", name), draft.Fields()
	// Only servers that copy OpenAI's API know its further fields.
	openAI := !slices.Contains([]string{"anthropic", "gemini", "bedrock"}, strings.Split(name, "/")[0])
	for _, key := range parameters.Keys() {
		v := parameters.Get(key)
		number, isNumber := v.Number()
		switch {
		case v.Empty() || v.Value == false || key == "response_format" && v.String() == "text":
		case key == "temperature" && isNumber && number >= 0 && number <= 2, key == "top_p" && isNumber && number >= 0 && number <= 1:
			fields.Set(key, typed(v, kindNumber))
		case slices.Contains([]string{"max_tokens", "max_output_tokens", "max_completion_tokens", "max_tokens_to_sample", "max_new_tokens", "num_predict"}, key) && v.Int(0) > 0:
			fields.Set("max_tokens", value.Int(v.Int(0)))
		case key == "stop" && v.IsList(), key == "reasoning_effort" && slices.Contains([]string{"none", "minimal", "low", "medium", "high", "xhigh"}, v.String()):
			fields.Set(key, v.Value)
		case strings.HasSuffix(key, "_penalty") && isNumber && number == 0:
		case openAI && isNumber && (key == "presence_penalty" || key == "frequency_penalty" || key == "seed"):
			options.Set(key, typed(v, kindNumber))
		case openAI && key == "response_format" && v.String() == "json_object":
			options.Set(key, draft.Fields("type", "json_object"))
		case openAI && key == "response_format" && v.String() == "json_schema":
			options.Set(key, draft.Fields("type", "json_schema", "json_schema", typed(parameters.Get("json_schema"), kindObject)))
		case openAI && key == "json_schema":
		default:
			n.entry.Differs("The model's parameter %s is left out; options passes any field to the provider.", fault.Quote(key))
		}
	}
	if options.Len() > 0 {
		fields.Set("options", options)
	}
	return fields
}

// history returns the key of the earlier turns that a node's memory asks for, or nil if it has none.
func (c *converter) history(n *node) []string {
	memory := n.data.Get("memory")
	if !c.chat || !memory.IsObject() {
		return nil
	}
	turns := min(max(memory.Get("window", "size").Int(wholeHistory), 1), 500)
	if !memory.Get("window", "enabled").Bool() {
		turns = wholeHistory
		n.entry.Differs("It is given the last %d turns, where Dify gives as many as fit the model.", turns)
	}
	c.remembers = true
	return []string{c.afterStart("Last "+strconv.Itoa(turns)+" turns", "memory", draft.Fields("window", 2*turns)), "messages"}
}

// attach adds the history and the files that a node shows its model.
func (c *converter) attach(n *node, fields *value.Object, history []string) {
	if history != nil {
		fields.Set("history", strings.Join(history, "."))
	}
	if vision := n.data.Get("vision"); vision.Get("enabled").Bool() {
		files := selectorOf(vision.Get("configs", "variable_selector"))
		if len(files) == 0 || slices.Equal(c.kindOf(files).key, []string{"run", "files", "0"}) {
			files = selector{"sys", "files"}
		}
		fields.Set("files", c.key(n, files))
	}
}
