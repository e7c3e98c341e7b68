package langflow

import (
	"cmp"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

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
