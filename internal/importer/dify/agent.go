package dify

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *converter) agent(n *node) {
	written := n.data.Get("agent_strategy_name").String()
	strategy := strings.ToLower(strings.ReplaceAll(written, "_", ""))
	react := strings.HasSuffix(strategy, "react")
	if !react && !strings.Contains(strategy, "functioncall") {
		c.unsupported(n, "The strategy %s of the plug-in %s has no equal here.", fault.Quote(written), fault.Quote(n.data.Get("agent_strategy_provider_name").String()))
		return
	}
	setting := func(name string) draft.Any { return unwrap(n.data.Get("agent_parameters", name)) }
	fields, system := modelFields(n, setting("model")), c.text(n, setting("instruction").String())
	if s := whole(setting("context").String()); len(s) > 1 {
		system = draft.Join(system, draft.Literal("\n\nContext:\n"), c.context(n, s))
	}
	if len(system) > 0 {
		fields.Set("system_prompt", system.Field())
	}
	fields.Set("prompt", c.text(n, setting("query").String()).Field())
	c.attach(n, fields, c.history(n))
	fields.Set("max_iterations", value.Int(max(setting("maximum_iterations").Int(5), 1)))
	n.entry.Differs("A model that still asks for tools after max_iterations rounds fails the node, where Dify makes it answer.")
	if react {
		fields.Set("tool_protocol", "xml")
		n.entry.Differs("The model calls tools with XML tags, not in ReAct's format.")
	}
	if tools := append(c.agentTools(n, setting("tools")), c.servers(n, setting)...); len(tools) > 0 {
		fields.Set("tools", list(tools...))
	}
	c.work(n, "agent", fields)
	n.passes, n.outputs = "text", map[string]output{
		"text":  {key: []string{n.name, "response"}},
		"usage": {kind: kindObject, key: []string{n.name, "usage"}, differs: "A model's usage has input_tokens, output_tokens and total_tokens, and no prices."},
		"json":  {kind: "array[object]", key: []string{n.name, "tool_calls"}, differs: "An agent's json is the list of its tool calls, not Dify's log."},
		"files": {kind: kindArray, template: "[]", differs: "An agent gives no files."},
	}
}

func (c *converter) agentTools(n *node, written draft.Any) (tools []*value.Object) {
	count := map[string]int{}
	for _, item := range written.List() {
		t := toolOf(item, "settings", "parameters", "tool_parameters")
		if enabled := item.Get("enabled"); enabled.Value != nil && !enabled.Bool() {
			n.entry.Note("The tool %s is switched off, and is left out.", fault.Quote(t.name))
			continue
		}
		kind, fields := c.toolKind(n, t)
		if kind == "mcp" {
			tools = append(tools, draft.Fields(kind, fields.Set("tools", []value.Value{t.name})))
			if t.settings.Len() > 0 {
				n.entry.Differs("The model gives all the arguments of %s, those that were fixed too.", fault.Quote(t.name))
			}
			continue
		}
		if kind == "current_time" {
			n.entry.Differs("The tool current_time gives RFC 3339, whatever format was set.")
		}
		name := draft.Identifier(t.name, "tool")
		if count[name]++; count[name] > 1 {
			name += "_" + strconv.Itoa(count[name])
		}
		description := cmp.Or(item.Get("extra", "description").String(), item.Get("tool_description").String())
		tools = append(tools, draft.Fields("name", name, "description", description).Set(kind, fields))
	}
	return tools
}

// servers returns the MCP servers that a strategy's own settings name: one address, or a JSON object of servers by name.
func (c *converter) servers(n *node, setting func(string) draft.Any) (tools []*value.Object) {
	servers := draft.Any{Value: typed(setting("mcp_servers_config"), kindObject)}
	if inner := servers.Get("mcpServers"); inner.IsObject() {
		servers = inner
	} else if !servers.IsObject() {
		tools = append(tools, draft.Fields("name", "mcp_servers", draft.KindUnsupported, n.entry.Unsupported("Its mcp_servers_config is not a JSON object.")))
	}
	var all []draft.Any
	for _, name := range servers.Keys() {
		all = append(all, servers.Get(name))
	}
	if address := setting("mcp_server"); !address.Empty() {
		all = append(all, draft.Any{Value: draft.Fields("url", address)})
	}
	for i, server := range all {
		address := c.withConstants(strings.TrimSpace(server.Get("url").String()))
		var written []pair
		for _, name := range server.Get("headers").Keys() {
			written = append(written, pair{name, server.Get("headers", name).String()})
		}
		headers, connection, problem := c.headers(n, address, written)
		if address == "" {
			problem = "One of its MCP servers is a command, not an address."
		}
		if problem != "" {
			tools = append(tools, draft.Fields("name", "mcp_server_"+strconv.Itoa(i+1), draft.KindUnsupported, n.entry.Unsupported("%s", problem)))
			continue
		}
		if headers.Len() > 0 {
			n.entry.Differs("These headers for an MCP server are left out; give them to a connection: %s.", strings.Join(headers.Keys(), ", "))
		}
		if strings.Contains(address, "/sse") {
			n.entry.Differs("MCP servers are reached by Streamable HTTP. Change the url if it serves only the older SSE transport.")
		}
		tools = append(tools, draft.Fields("mcp", draft.Fields("url", c.address(n, address), "connection", connection)))
	}
	return tools
}
