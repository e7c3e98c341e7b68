package dify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

var (
	// searches gives the type of connection for each tool that searches the web; empty for an engine that has none.
	searches = map[string]string{
		"tavily/tavily_search": "tavily", "searxng/searxng_search": "searxng", "brave/brave_search": "brave",
		"duckduckgo/ddgo_search": "", "duckduckgo/duckduckgo_search": "", "google/google_search": "", "bing/bing_web_search": "", "serper/serper": "",
		"searchapi/google_search_api": "", "jina/jina_search": "", "jina_tool/jina_search": "", "websearch/web_search": "", "firecrawl/search": "",
	}
	readers = []string{"webscraper/webscraper", "jina/jina_reader", "jina_tool/jina_reader", "firecrawl/scrape", "spider/scraper_crawler"}
)

// tool is a use of one of Dify's tools, by a node or by an agent.
type tool struct {
	provider, name, source string
	// settings holds what the author fixed. Each is a value, or an object that holds it as value.
	settings *value.Object
}

func toolOf(written draft.Any, groups ...string) tool {
	t := tool{
		provider: cmp.Or(written.Get("provider_id").String(), written.Get("provider_name").String()), name: written.Get("tool_name").String(),
		source: cmp.Or(written.Get("provider_type").String(), written.Get("type").String()), settings: draft.Fields(),
	}
	for _, group := range groups {
		for _, name := range written.Get(group).Keys() {
			if setting := written.Get(group, name); !setting.Get("auto").Bool() && setting.Get("auto").Int(0) == 0 {
				t.settings.Set(name, setting.Value)
			}
		}
	}
	return t
}

// setting returns the first of the named settings that is set. One that is a variable is returned as a text that reads it.
func (t tool) setting(names ...string) draft.Any {
	for _, name := range names {
		if v := unwrap(draft.Any{Value: value.Field(t.settings, name)}); !v.Empty() {
			return v
		}
	}
	return draft.Any{}
}

func unwrap(v draft.Any) draft.Any {
	for slices.Contains(v.Keys(), "value") {
		if v.Get("type").String() == "variable" && v.Get("value").IsList() {
			return draft.Any{Value: "{{#" + strings.Join(selectorOf(v.Get("value")), ".") + "#}}"}
		}
		v = v.Get("value")
	}
	return v
}

// toolKind returns the kind and the fields that stand for a tool. A subject that its author left open is left unset.
func (c *converter) toolKind(n *node, t tool) (string, *value.Object) {
	id := shortName(t.provider) + "/" + t.name
	text := func(names ...string) draft.Text { return c.text(n, t.setting(names...).String()) }
	switch engine, searching := searches[id]; {
	case t.source == "mcp":
		return "mcp", draft.Fields("connection", c.mcpConnection(n, t.provider))
	case t.source == "workflow" || t.source == "api":
		return draft.KindUnsupported, n.entry.Unsupported("The tool %s is defined in the Dify workspace, outside the export. Write it as a subflow or an http node.", fault.Quote(t.name))
	case id == "time/current_time":
		return "current_time", draft.Fields("time_zone", text("timezone"))
	case id == "maths/eval_expression":
		return "calculator", draft.Fields("expression", text("expression"))
	case searching:
		fields := draft.Fields("connection", c.searchConnection(n, t, engine), "query", text("query", "q"))
		if most := t.setting("max_results", "count", "num", "limit").Int(0); most > 0 {
			fields.Set("max_results", value.Int(min(most, 20)))
		}
		return "web_search", fields
	case slices.Contains(readers, id):
		n.entry.Differs("The page is fetched directly, not through %s: its scripts are not run, and that tool's settings do not apply.", shortName(t.provider))
		return "load_document", draft.Fields("url", c.address(n, c.withConstants(t.setting("url").String())))
	case id == "dalle/dalle3" || id == "openai_tool/dalle3" || id == "openai/dalle3":
		n.entry.Differs("It draws through the connection openai, in the model's default size and style.")
		return "generate_image", draft.Fields("model", "openai/dall-e-3", "prompt", text("prompt"))
	case id == "code/simple_code" && n.kind == "agent":
		return "code", draft.Fields()
	}
	return draft.KindUnsupported, n.entry.Unsupported("The tool %s of the plug-in %s has no equal here. Call its service with an http or mcp node.", fault.Quote(t.name), fault.Quote(t.provider))
}

func (c *converter) searchConnection(n *node, t tool, engine string) string {
	n.entry.Differs("The results have a title, an address and an excerpt; of the search's settings only their number applies.")
	switch engine {
	case "searxng":
		n.entry.Differs("The export lacks the address of the SearXNG server; set the base_url of its connection.")
		return c.Connection(draft.Connection{Type: engine, BaseURL: "https://searxng.invalid"})
	case "":
		engine = "tavily"
		n.entry.Differs("It searches with Tavily in place of %s. The connection's type may be brave or searxng instead.", shortName(t.provider))
	}
	return c.Connection(draft.Connection{Type: engine, SecretEnv: engine + "_api_key"})
}

func (c *converter) mcpConnection(n *node, server string) string {
	name := c.Connection(draft.Connection{Name: server, Type: "mcp", BaseURL: "https://mcp.invalid/mcp"})
	n.entry.Differs("The export lacks the address of the MCP server; set the base_url of the connection %s.", name)
	return name
}

func (c *converter) toolNode(n *node) {
	t := toolOf(n.data, "tool_configurations", "tool_parameters")
	kind, fields := c.toolKind(n, t)
	passed := draft.Variable(n.name, "output")
	text, data, files := output{key: []string{n.name, "output"}}, "[]", output{kind: kindArray, template: "[]"}
	switch kind {
	case draft.KindUnsupported:
		c.unsupported(n, "%s", value.Text(value.Field(fields, "reason")))
		return
	case "current_time":
		text = output{template: asJSON(strftime(n, cmp.Or(t.setting("format").String(), "%Y-%m-%d %H:%M:%S")))}
	case "generate_image":
		text, files = output{template: `""`}, output{kind: "array[file]", key: []string{n.name, "files"}}
	case "calculator":
		text = output{template: asJSON(passed + " | string")}
	case "web_search":
		results := draft.Variable(n.name, "results")
		text = output{template: "{% filter tojson %}{% for page in " + results + " %}Title: {{ page.title }}\nURL: {{ page.url }}\nContent: {{ page.text }}\n\n{% endfor %}{% endfilter %}"}
		data = `[{"results": [{% for page in ` + results + ` %}{{ {"title": page.title, "url": page.url, "content": page.text} | tojson }}{{ "," if not loop.last }}{% endfor %}]}]`
	case "mcp":
		arguments := draft.Fields()
		for _, name := range t.settings.Keys() {
			if v := t.setting(name); v.Value != nil {
				if source, is := v.Value.(string); is {
					arguments.Set(name, c.text(n, source).Field())
				} else {
					arguments.Set(name, draft.EscapeValue(v.Value))
				}
			}
		}
		fields.Set("tool", draft.Escape(t.name)).Set("arguments", arguments)
		text, data, n.open = output{key: []string{n.name, "text"}}, asJSON("["+passed+"] if "+passed+" is mapping else []"), []string{n.name, "output"}
	default:
		n.passes = "text"
	}
	c.work(n, kind, fields)
	n.outputs = map[string]output{"text": text, "json": {kind: "array[object]", template: data}, "files": files}
}
