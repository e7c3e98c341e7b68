package dify

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// formVariable matches a variable in the prompt of an app without a graph.
var formVariable = regexp.MustCompile(`\{\{(\w{1,30})\}\}`)

// basicApp returns the workflow that does what a chat, agent or completion app does.
func (c *converter) basicApp(config draft.Any) draft.Any {
	var nodes, edges, variables []*value.Object
	var names []string
	add := func(id, kind string, data *value.Object) {
		if len(nodes) > 0 {
			edges = append(edges, draft.Fields("source", value.Field(nodes[len(nodes)-1], "id"), "target", id))
		}
		nodes = append(nodes, draft.Fields("id", id, "data", data.Set("type", kind).Set("title", id)))
	}
	for _, field := range config.Get("user_input_form").List() {
		for _, kind := range field.Keys() {
			if variable, ok := field.Get(kind).Value.(*value.Object); ok {
				name := field.Get(kind, "variable").String()
				variables, names = append(variables, variable.Clone().Set("type", kind)), append(names, name)
				if kind == "external_data_tool" {
					c.Note("The variable %s came from an API extension. It is a field of the input now.", fault.Quote(name))
				}
			}
		}
	}
	add("Start", typeStart, draft.Fields("variables", list(variables...)))
	filled := func(prompt string) string {
		return formVariable.ReplaceAllStringFunc(prompt, func(found string) string {
			if name := strings.Trim(found, "{}"); slices.Contains(names, name) {
				return "{{#Start." + name + "#}}"
			}
			return found
		})
	}
	query, context := []value.Value{"sys", "query"}, []string(nil)
	if !c.chat {
		query = []value.Value{"Start", config.Get("dataset_query_variable").String()}
	}
	if search := basicSearch(config.Get("dataset_configs")); search != nil {
		add("Knowledge", "knowledge-retrieval", search.Set("query_variable_selector", query))
		context = []string{"Knowledge", "result"}
	}
	data := draft.Fields("vision", draft.Fields("enabled", config.Get("file_upload", "image", "enabled").Bool() || config.Get("file_upload", "enabled").Bool()))
	if c.chat {
		data.Set("memory", draft.Fields("window", draft.Fields("enabled", false)))
	}
	prompt, mode := filled(config.Get("pre_prompt").String()), config.Get("agent_mode")
	if mode.Get("enabled").Bool() && !mode.Get("tools").Empty() {
		strategy := map[bool]string{true: "react", false: "function_calling"}[mode.Get("strategy").String() == "react"]
		add("Model", "agent", data.Set("agent_strategy_name", strategy).Set("agent_parameters", draft.Fields(
			"model", config.Get("model"), "instruction", prompt, "query", "{{#sys.query#}}", "tools", mode.Get("tools"),
			"maximum_iterations", mode.Get("max_iteration"), "context", draft.Fields("type", "variable", "value", context))))
	} else {
		data.Set("model", config.Get("model").Value).Set("context", draft.Fields("enabled", context != nil, "variable_selector", context))
		add("Model", "llm", data.Set("prompt_template", c.basicPrompt(config, prompt, context != nil, filled)))
	}
	add("Answer", typeAnswer, draft.Fields("answer", "{{#Model.text#}}"))
	return draft.Any{Value: draft.Fields("graph", draft.Fields("nodes", list(nodes...), "edges", list(edges...)))}
}

// basicSearch returns the knowledge retrieval node for an app's settings, or nil.
func basicSearch(settings draft.Any) *value.Object {
	var ids []string
	for _, item := range settings.Get("datasets", "datasets").List() {
		if enabled := item.Get("dataset", "enabled"); enabled.Value == nil || enabled.Bool() {
			ids = append(ids, item.Get("dataset", "id").String())
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return draft.Fields("dataset_ids", ids, "multiple_retrieval_config", settings,
		"metadata_filtering_mode", settings.Get("metadata_filtering_mode"), "metadata_filtering_conditions", settings.Get("metadata_filtering_conditions"))
}

// basicPrompt returns the prompt_template for an app's simple or expert prompt.
func (c *converter) basicPrompt(config draft.Any, simple string, searches bool, filled func(string) string) value.Value {
	var messages []*value.Object
	if config.Get("prompt_type").String() == "advanced" {
		if text := config.Get("completion_prompt_config", "prompt", "text").String(); config.Get("model", "mode").String() == "completion" {
			return draft.Fields("text", filled(text))
		}
		for _, item := range config.Get("chat_prompt_config", "prompt").List() {
			messages = append(messages, draft.Fields("role", item.Get("role"), "text", filled(item.Get("text").String())))
		}
		return list(messages...)
	}
	if searches {
		simple = "Answer from these passages where they apply, and say so if you do not know.\n\n{{#context#}}\n\n" + simple
		c.Note("The passages found are given to the model with this platform's wording.")
	}
	return list(draft.Fields("role", map[bool]string{true: "system", false: roleUser}[c.chat], "text", simple))
}
