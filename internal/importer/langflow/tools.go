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
