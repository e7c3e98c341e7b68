package langflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// mcpSettings are the fields of the MCP component that are no arguments of its tool.
var mcpSettings = []string{
	"_type", "code", "mcp_server", "mode", "command", "env", "sse_url", "url", "headers", "headers_input", "tool", "tool_placeholder",
	"tools_metadata", "use_cache", "verify_ssl", "is_refresh", "tool_execution_timeout",
}

func mcp(c *component) {
	server := c.setting("mcp_server")
	address, headers := c.cleanURL(cmp.Or(server.Get("config", "url").String(), c.setting("sse_url", "url").String())), c.pairs(c.named("headers", "headers_input"))
	for _, name := range server.Get("config", "headers").Keys() {
		headers.Set(name, server.Get("config", "headers", name).Value)
	}
	connection, plain, ok := c.splitHeaders("mcp", address, headers)
	if address == "" || !ok || c.choice("mode") == "Stdio" {
		c.unsupported("Its MCP server is a local command, or is set up outside the export. Serve it over Streamable HTTP, and use mcp with its url.")
		return
	}
	if strings.HasSuffix(address, "/sse") {
		c.entry.Differs("The server must speak Streamable HTTP, and this address looks like one for the older SSE transport.")
	}
	if plain.Len() > 0 {
		c.entry.Differs("These headers were left out, and belong in a connection: %s.", strings.Join(plain.Keys(), ", "))
	}
	fields := draft.Fields("url", draft.Literal(address), "connection", connection)
	if c.call != nil {
		if on, all := c.actions(); !all {
			var names []string
			for _, action := range on {
				names = append(names, cmp.Or(action.Get("tags", "0").String(), action.Get("name").String()))
			}
			fields.Set("tools", names)
		}
		c.add("mcp", fields)
		return
	}
	arguments := draft.Fields()
	for _, name := range c.node.Get("template").Keys() {
		switch {
		case slices.Contains(mcpSettings, name) || strings.HasPrefix(name, "_"):
		case c.wired(name):
			extend(arguments, name, c.operand(name).text)
		default:
			extend(arguments, name, draft.EscapeValue(c.typed(name).Value))
		}
	}
	called := c.add("mcp", extend(fields, "tool", c.text("tool"), "arguments", arguments))
	c.give(called.key(table, "content"))
}
