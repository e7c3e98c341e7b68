package langflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// mostToolNesting bounds the copies of agents that are tools of agents.
const mostToolNesting = 200

// toolCall gathers what a component's translation adds while it is an agent's tool.
type toolCall struct {
	nodes      []*draft.Node
	parameters *value.Object
}

// argument lets the model fill a field.
func (c *component) argument(field string) draft.Text {
	name := draft.Identifier(field, "input")
	c.call.parameters.Set(name, draft.Fields("type", "string", "description", c.field(field).Get("info").String()))
	return draft.Ref("args", name)
}

// tools translates what is wired to an agent's tools.
func (c *component) tools() (tools []value.Value) {
	taken := map[string]bool{}
	add := func(name string, tool *value.Object) {
		unique := name
		for i := 2; taken[unique]; i++ {
			unique = name + "_" + strconv.Itoa(i)
		}
		if taken[unique] = true; value.Field(tool, "mcp") == nil {
			tool.Set("name", unique)
		}
		tools = append(tools, tool)
	}
	for _, w := range c.wires("tools") {
		if !w.inline || w.from.call != nil || w.from == c {
			c.entry.Differs("%s cannot be its tool, and was left out.", w.from.title)
		} else if name, tool := w.from.asTool(c); tool != nil {
			add(name, tool)
		}
	}
	if c.setting("add_current_date_tool").Bool() {
		add("get_current_date", draft.Fields("name", "get_current_date").Set("current_time", draft.Fields()))
	}
	if c.setting("add_calculator_tool").Bool() {
		add("calculator", draft.Fields("name", "calculator").Set("calculator", draft.Fields()))
	}
	return tools
}

// actions lists the actions of a component in tool mode that are switched on, and reports whether that is all of them.
func (c *component) actions() (on []draft.Any, all bool) {
	listed := c.typed("tools_metadata").List()
	on = slices.DeleteFunc(slices.Clone(listed), func(action draft.Any) bool { return action.Get("status").String() == "false" })
	return on, len(on) == len(listed)
}

func (c *component) asTool(agent *component) (name string, tool *value.Object) {
	c.used = true
	on, all := c.actions()
	if len(on) == 0 && !all {
		c.entry.Note("All its actions are switched off, so it offers no tool.")
		return "", nil
	}
	call, ownBuilder := &toolCall{parameters: draft.Fields()}, c.builder
	gives := c.gives
	c.call, c.builder, c.gives = call, agent.builder, map[string]operand{}
	c.builder.tools++
	switch translate := translator(c); {
	case translate == nil:
		c.unsupported("%s", unknown(c))
	case c.wired("tools") && c.builder.tools > mostToolNesting:
		c.unsupported("The flow has too many agents within agents.")
	default:
		if translate(c); len(call.nodes) != 1 {
			c.unsupported("As a tool it would take several nodes. Put it in a flow of its own, and call that with subflow.")
		}
	}
	c.call, c.builder, c.gives = nil, ownBuilder, gives
	c.entry.Note("It is a tool of %s.", agent.title)
	node, action := call.nodes[0], append(on, draft.Any{})[0]
	if node.Kind == "mcp" {
		return "", draft.Fields("mcp", node.Fields)
	}
	if len(on) > 1 && node.Kind != draft.KindUnsupported {
		c.entry.Differs("Its %d actions are one tool here.", len(on))
	}
	name = draft.Identifier(cmp.Or(action.Get("name").String(), strings.ToLower(c.title)), "tool")
	tool = draft.Fields("name", name, "description", cmp.Or(strings.TrimSpace(action.Get("description").String()), c.node.Get("description").String(), c.title, name))
	if call.parameters.Len() > 0 {
		tool.Set("parameters", draft.Fields("type", "object", "properties", call.parameters, "required", call.parameters.Keys()))
	}
	return name, tool.Set(node.Kind, node.Fields)
}

// wrap puts the result of a step into a record, as Langflow does. A tool's result stays as it is.
func (c *component) wrap(key string, o operand) {
	if c.call == nil {
		c.value("record", record, draft.Fields(key, o.text))
	}
}

func calculator(c *component) {
	c.wrap("result", c.add("calculator", draft.Fields("expression", c.subject("expression"))))
}

func currentDate(c *component) {
	zone := cmp.Or(c.choice("timezone"), "UTC")
	now := c.add("current_time", draft.Fields("time_zone", draft.Literal(zone)))
	if c.call == nil {
		c.entry.Differs("It does not end in the zone's abbreviation.")
		c.value("text", message, draft.Join(draft.Literal("Current date and time in "+zone+": "), now.key(message, "date").text, draft.Literal(" "), now.key(message, "time").text))
	}
}

func python(c *component) {
	var imports strings.Builder
	for name := range strings.SplitSeq(strings.Join(c.texts("global_imports"), ","), ",") {
		if name = strings.TrimSpace(name); name != "" {
			imports.WriteString("import " + name + "\n")
		}
	}
	c.entry.Differs("It runs in the sandbox, without a network or Langflow's packages: list those that it needs in dependencies. An error fails the node.")
	fields := draft.Fields("fail_on_error", true)
	script := c.subject("python_code")
	if source, typed := script.Constant(); typed {
		fields.Set("source", imports.String()+source)
	} else {
		if c.call == nil && imports.Len() > 0 {
			script = c.value("source", message, draft.Join(draft.Literal(imports.String()), script)).text
		}
		key, _ := script.Key()
		fields.Set("source_from", key)
	}
	if printed := c.add("code", fields); c.call == nil {
		c.json("record", record, `{"result": `+printed.key(message, "result").expression()+" | trim}")
	}
}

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
