package langflow

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

var operators = map[string]string{
	"equals": "equals", "not equals": "not_equals", "contains": "contains", "not contains": "not_contains",
	"starts with": "starts_with", "ends with": "ends_with", "regex": "regex",
	"less than": "less_than", "less than or equal": "less_or_equal", "greater than": "greater_than", "greater than or equal": "greater_or_equal",
}

// routes reports whether an If-Else has a known operator, and wires from its two branches alone.
func (c *component) routes() bool {
	return operators[cmp.Or(c.choice("operator"), "equals")] != "" &&
		!slices.ContainsFunc(c.out, func(w *wire) bool { return w.output != "true_result" && w.output != "false_result" })
}

func ifElse(c *component) {
	name := cmp.Or(c.choice("operator"), "equals")
	operator := operators[name]
	if !c.routes() || c.call != nil {
		c.unsupported("If-Else cannot be carried over with the operator %q, with outputs other than its two branches, or as a tool.", name)
		return
	}
	text, match := c.text("input_text"), c.text("match_text")
	if operator == "regex" {
		match = c.anchored(match)
	}
	messages := map[bool]operand{true: c.operand(c.named("true_case_message", "message")), false: c.operand(c.named("false_case_message", "message"))}
	fields := draft.Fields().Set("text", text.Field()).Set("operator", operator).Set("match_text", match.Field())
	if c.setting("case_sensitive").Bool() && operator != "regex" {
		fields.Set("case_sensitive", true)
	}
	if c.region != nil && c.region.loop == nil {
		fields.Set("max_iterations", max(1, c.setting("max_iterations").Int(10)))
		c.entry.Differs("At max_iterations it takes the branch that leaves the cycle, whatever its default route was.")
	}
	decided := c.add("if_else", fields).at
	if _, fixed := match.Constant(); strings.HasPrefix(name, "less") || strings.HasPrefix(name, "greater") || operator == "regex" && !fixed {
		c.last().Settings.Set("on_error", "skip")
		c.last().Comment = "What cannot be compared counts as false."
	}
	for _, taken := range []bool{true, false} {
		port := map[bool]string{true: "true", false: "false"}[taken]
		if !c.uses(port + "_result") {
			continue
		}
		at := *decided
		at.port, at.branches = port, maps.Clone(decided.branches)
		at.branches[branch{c, taken}] = true
		passed := messages[taken]
		if len(passed.text) == 0 {
			passed = operand{text: text}
		}
		c.after = []*outlet{&at}
		c.give(c.value(port, passed.shape, passed.text), port+"_result")
	}
}

// anchored makes a pattern match at the start only, as Python's re.match does.
func (c *component) anchored(pattern draft.Text) draft.Text {
	if typed, is := pattern.Constant(); is {
		if _, err := regexp.Compile(typed); err != nil {
			c.entry.Differs("Its pattern is not one that RE2 can read, which has no lookaround and no back references, so it never matches.")
			return draft.Literal(`[^\s\S]`)
		}
	}
	return draft.Join(draft.Literal("^(?:"), pattern, draft.Literal(")"))
}

func loop(c *component) {
	if c.call != nil {
		c.unsupported("A Loop cannot be a tool.")
		return
	}
	items, body := c.operand("data"), c.body()
	if c.read["item"] = true; items.shape != table {
		items = c.json("rows", table, items.rows())
	}
	if len(body.members) == 0 {
		c.value("", table, nil)
		c.entry.Note("Nothing is wired to its item, so it gives an empty table.")
		return
	}
	key, _ := items.text.Key()
	o := c.add("loop", draft.Fields("items", key))
	item, done := *o.at, *o.at
	item.port, item.region, done.port = "item", body, "done"
	body.head = &item
	c.give(operand{text: draft.Ref(o.at.node, "item"), shape: record, at: &item}, "item")
	c.give(operand{text: draft.Ref(o.at.node, "results"), shape: table, at: &done})
}

// pass gives what one field holds, once its other wires have arrived.
func pass(c *component) {
	c.wires("ignored_message")
	o := c.operand("input_message")
	c.value("", o.shape, o.text)
}

func runFlow(c *component) {
	wanted := c.setting("flow_name_selected", "flow_name").String()
	name := cmp.Or(c.flowNames[c.setting("flow_id_selected").String()], c.flowNames[wanted])
	if name == "" {
		c.unsupported("It runs the flow %q, which this export does not hold. Import and apply that, then put subflow: {flow: %s} here.", wanted, draft.Slug(wanted, "NAME"))
		return
	}
	fields := c.node.Get("template").Keys()
	isInput := func(prefix string) int {
		return slices.IndexFunc(fields, func(f string) bool { return strings.HasPrefix(f, prefix) && strings.HasSuffix(f, "input_value") })
	}
	input := "input_value"
	for _, prefix := range []string{"", "TextInput", "ChatInput"} {
		if i := isInput(prefix); i >= 0 {
			input = fields[i]
		}
	}
	c.ignores(slices.DeleteFunc(fields, func(f string) bool { return f == input || !strings.ContainsAny(f, "~|") })...)
	c.entry.Differs("It gives the first output of %s, whichever was wired.", name)
	c.add("subflow", draft.Fields("flow", name, "input", c.subject(input), "session_id", c.text("session_id")))
}
