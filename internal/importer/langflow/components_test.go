package langflow_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

func TestAPromptKeepsItsText(t *testing.T) {
	b := importtest.New(t)
	for _, c := range []struct {
		fields object
		want   string
	}{
		{prompt(`{{"a": {x}}} {{input}} {% raw %}`, "x"), `{"a": {run.id}} {input} {% raw %}`},
		{prompt(`C:\{x} {{{{ input }}}}`+"\n", "x"), `C:\{run.id} {{ input }}` + "\n"},
		{object{"template": "{input} {{ x }} {{y}}", "use_double_brackets": true, "x": "", "y": "{typed}"}, "{input} {run.id} {typed}"},
	} {
		same(t, run(t, b, chat().add("P", "Prompt", c.fields).wire("In.message P.x", "P.prompt Out.input_value"), "{run.id}").Output, c.want)
	}
}

func TestTypedInputStandsInForNone(t *testing.T) {
	b := importtest.New(t)
	c := new(canvas).add("In", "TextInput", object{"input_value": "{{ typed }}"}).add("Out", "TextOutput", nil).wire("In.text Out.input_value")
	same(t, run(t, b, c).Output, "{{ typed }}")
	same(t, run(t, b, c, "given").Output, "given")
}

func TestProviders(t *testing.T) {
	for _, c := range []struct {
		kind   string
		fields object
		want   []string
	}{
		{"AnthropicModel", object{"model_name": "claude", "max_tokens": 9, "base_url": "https://api.anthropic.com"}, []string{"model: anthropic/claude", "max_tokens: 9"}},
		{"LanguageModelComponent", object{"provider": "Google", "model_name": "models/gemini"}, []string{"model: google/gemini"}},
		{"LanguageModelComponent", object{"model": []any{object{"provider": "Ollama", "name": "qwen:7b"}}, "ollama_base_url": "http://gpu:11434"}, []string{"ollama/qwen:7b", "http://gpu:11434/v1"}},
		{"OpenAIModel", object{"model_name": "m", "api_key": field{"value": "TEAM_KEY", "load_from_db": true}}, []string{"openai-custom/m", "secret_env: TEAM_KEY"}},
		{"AzureOpenAIModel", object{"azure_deployment": "d", "azure_endpoint": "https://r.example/"}, []string{"azure/d", "https://r.example/openai/v1"}},
		{"AmazonBedrockConverseModel", object{"model_id": "nova"}, []string{"bedrock/nova"}},
		{"Agent", object{"agent_llm": "Groq", "model_name": "llama"}, []string{"groq/llama"}},
		{"Agent", object{"agent_llm": "IBM watsonx.ai", "model_name": "granite"}, []string{"unsupported:", "IBM watsonx.ai"}},
	} {
		export := chat().add("M", c.kind, c.fields).wire("In.message M.input_value", "M.text_output Out.input_value")
		has(t, importtest.Import(t, export.String()).GetText(), c.want...)
	}
}

func agents() *canvas {
	return chat().add("Agent", "Agent", object{"system_prompt": "Help.", "n_messages": 2, "add_current_date_tool": true}).
		add("Model", "OpenAIModel", object{"model_name": "gpt-4o", "temperature": 0.5}).add("Sum", "CalculatorComponent", nil).
		add("Off", "URL", object{"tools_metadata": []any{object{"name": "fetch", "status": false}}}).
		add("Search", "TavilySearchComponent", object{"query": "", "max_results": 1}).add("Vendor", "needle", nil).
		wire("In.message Agent.input_value", "Model.model_output Agent.model", "Agent.response Out.input_value", "Sum.component_as_tool Agent.tools",
			"Off.component_as_tool Agent.tools", "Search.component_as_tool Agent.tools", "Vendor.component_as_tool Agent.tools")
}

func TestAnAgentCallsItsToolsAndRemembers(t *testing.T) {
	b := importtest.New(t)
	for _, question := range []string{"first", "second", "third"} {
		run(t, b, agents(), question, "--session", "s")
	}
	last := b.Chats()[5]
	same(t, []string{last.Model, last.System, last.Prompt, last.Body.Get("temperature").String()}, []string{"openai/gpt-4o", "Help.", "third", "0.5"})
	same(t, last.Body.Get("messages", "1", "content").String()+last.Body.Get("messages", "2", "content").String(), "secondAn answer.")
	same(t, len(last.Results), 4)
	has(t, strings.Join(last.Results, "\n"), "42", "About text", `no counterpart of the Langflow component`)
}

func TestMemoryGivesEarlierTurns(t *testing.T) {
	b := importtest.New(t)
	c := chat().add("Memory", "Memory", object{"template": "{sender_name}: {text}"}).add("P", "Prompt", prompt("({m}) {q}", "m", "q")).
		wire("Memory.messages_text P.m", "In.message P.q", "P.prompt Out.input_value")
	same(t, run(t, b, c, "one", "--session", "s").Output, "() one")
	same(t, run(t, b, c, "two", "--session", "s").Output, "(User: one\nAI: () one) two")
	same(t, run(t, b, c, "three", "--session", "other").Output, "() three")
}

// rows is a canvas on which Rows gives what a model extracts, and the component Op works on that.
func rows(output, kind, input string, fields object) *canvas {
	schema := []any{object{"name": "name", "type": "str"}, object{"name": "n", "type": "int", "multiple": "False"}}
	return chat().add("Rows", "StructuredOutput", object{"output_schema": schema}).add("Op", kind, fields).
		wire("In.message Rows.input_value", "Rows."+output+" Op."+input, "Op.output Out.input_value")
}

func TestRecordsAndTables(t *testing.T) {
	b := importtest.New(t)
	b.Answer = func(chat importtest.Chat) string {
		return map[string]string{"one": `{"objects": [{"name": "b", "n": 10}]}`, "two": `{"objects": [{"name": "b", "n": 10}, {"name": "a", "n": 9}]}`, "a": "A", "b": "B"}[chat.Prompt]
	}
	table := func(operation string, fields object) *canvas {
		fields["operation"] = []any{object{"name": operation}}
		return rows("dataframe_output", "DataFrameOperations", "df", fields)
	}
	record := func(operation string, fields object) *canvas {
		fields["operations"] = []any{object{"name": operation}}
		return rows("structured_output", "DataOperations", "data", fields)
	}
	for _, c := range []struct {
		export      *canvas
		input, want string
	}{
		{rows("dataframe_output", "ParserComponent", "input_data", object{"pattern": "{{{name}}}={n:03d}", "sep": ";"}), "two", `"{b}=010;{a}=009"`},
		{rows("dataframe_output", "BatchRunComponent", "df", object{"column_name": "name", "output_column_name": "big"}), "two",
			`[{"batch_index":0,"big":"B","n":10,"name":"b"},{"batch_index":1,"big":"A","n":9,"name":"a"}]`},
		{table("Filter", object{"column_name": "n", "filter_operator": "greater than", "filter_value": "9"}), "two", `[{"n":10,"name":"b"}]`},
		{table("Sort", object{"column_name": "n"}), "two", `[{"n":9,"name":"a"},{"n":10,"name":"b"}]`},
		{table("Tail", object{"num_rows": 1}), "two", `[{"n":9,"name":"a"}]`},
		{table("Select Columns", object{"columns_to_select": []any{"n"}}), "two", `[{"n":10},{"n":9}]`},
		{table("Rename Column", object{"column_name": "n", "new_column_name": "m"}), "one", `[{"m":10,"name":"b"}]`},
		{table("Replace Value", object{"column_name": "name", "replace_value": "a", "replacement_value": "c"}), "two", `[{"n":10,"name":"b"},{"n":9,"name":"c"}]`},
		{record("Remove Keys", object{"remove_keys_input": []any{"n"}}), "one", `{"name":"b"}`},
		{record("Rename Keys", object{"rename_keys_input": object{"n": "m"}}), "one", `{"m":10,"name":"b"}`},
		{record("Append or Update", object{"append_update_data": []any{object{"n": "x"}}}), "one", `{"n":"x","name":"b"}`},
		{record("JQ Expression", object{"query": ".results[1].name"}), "two", `{"result":"a"}`},
		{record("Filter Values", object{"filter_key": []any{"results"}, "filter_values": object{"n": "9"}}), "two", `{"results":[{"n":9,"name":"a"}]}`},
		{record("Combine", object{}).wire("Rows.dataframe_output Op.data"), "one", `{"n":[10,10],"name":["b","b"]}`},
	} {
		same(t, encode(run(t, b, c.export, c.input).Output), c.want)
	}
}

const secret = "hunter2-hunter2"

func request() *canvas {
	return chat().add("Call", "APIRequest", object{
		"url_input": "shop.example/orders", "method": "POST", "query_params": object{"q": "{a b}"}, "body": []any{object{"key": "n", "value": "3"}},
		"headers": []any{object{"key": "Authorization", "value": "Token " + secret}, object{"key": "X-Shop", "value": "north"}},
	}).add("Text", "ParserComponent", object{"pattern": "{status_code} {result[why]}"}).wire("Call.data Text.input_data", "Text.parsed_text Out.input_value")
}

func TestARequestSendsItsKeyThroughAConnection(t *testing.T) {
	b := importtest.New(t)
	b.Web = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNotFound)
		importtest.Reply(w, `{"why": "gone"}`)
	}
	same(t, run(t, b, request()).Output, "404 gone")
	hit := b.Hits()[0]
	same(t, []string{hit.Method, hit.Body, hit.Header.Get("Authorization"), hit.Header.Get("X-Shop")}, []string{"POST", `{"n":3}`, "Token " + importtest.Key, "north"})
	has(t, hit.Target, "/shop.example/orders?q=%7Ba")
}

func TestNoKeyIsCarriedOver(t *testing.T) {
	shaped := "sk-" + strings.Repeat("a1", 15)
	c := request().add("Key", "TextInput", object{"input_value": "wired-" + "credential"}).
		add("Model", "OpenAIModel", object{"model_name": "m", "api_key": field{"password": true}, "system_message": secret + " " + shaped}).
		add("Page", "URL", object{"urls": []any{"https://me:open-sesame@a.example/?api_key=in-the-query"}}).
		add("Agent", "Agent", object{"api_key": field{"password": true, "value": "typed-credential"}, "system_prompt": "typed-credential"}).
		add("Server", "MCPTools", object{"mcp_server": object{"config": object{"url": "https://mcp.example/mcp", "headers": object{"Authorization": "Bearer for-the-server"}}}}).
		wire("Key.text Model.api_key", "Page.raw_results Model.input_value", "Model.text_output Agent.input_value", "Server.component_as_tool Agent.tools", "In.message Agent.tool_placeholder")
	imported := importtest.Import(t, c.String())
	for _, key := range []string{secret, shaped, "wired-credential", "typed-credential", "open-sesame", "in-the-query", "for-the-server", "embedded source"} {
		if strings.Contains(imported.String(), key) {
			t.Errorf("%q is in\n%s", key, imported.GetText())
		}
	}
	same(t, imported.GetSecretVariables(), []string{"MCP_EXAMPLE_SECRET", "SHOP_EXAMPLE_SECRET"})
}

func TestEditedAndUnknownComponentsAreReported(t *testing.T) {
	c := chat().add("Mine", "CustomComponent", nil).add("P", "Prompt", prompt("{x}", "x")).wire("In.message Mine.input_value", "Mine.output P.x", "P.prompt Out.input_value", "In.message P.other")
	c.nodes[3].(object)["data"].(object)["node"].(object)["edited"] = true
	c.nodes = append(c.nodes, object{"id": "note", "type": "noteNode", "data": object{"node": object{"description": "Read\nme"}}})
	imported := importtest.Import(t, c.String())
	has(t, entry(imported, "P"), "approximate", "edited", "other has no effect")
	has(t, imported.GetText(), "# Read\n# me\n", "position: {x: 301")
	failed := importtest.New(t).Run(imported.GetText(), "hi").Error
	same(t, []string{failed.Reason, failed.Node}, []string{"UNSUPPORTED", "Mine"})
	has(t, failed.Message, "custom Python")
}

func TestPythonRunsInTheSandbox(t *testing.T) {
	testenv.Sandbox(t)
	c := chat().add("Code", "PythonREPLComponent", object{"global_imports": "math", "python_code": "print({'a': math.isqrt(81)})"}).wire("Code.results Out.input_value")
	same(t, run(t, importtest.New(t), c).Output, object{"result": "{'a': 9}"})
}
