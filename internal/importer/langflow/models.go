package langflow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// reasoning matches OpenAI's models that take no temperature.
var reasoning = regexp.MustCompile(`/(o[134]|gpt-5)`)

// model gives the fields that choose and tune the component's model, its own or a wired one.
// If there is no way to call that, it makes the component unsupported and returns nil.
func (c *component) model() *value.Object {
	owner := c
	for _, field := range []string{"model", "llm", "agent_llm", "language_model"} {
		if i := slices.IndexFunc(c.in, func(w *wire) bool { return w.inline && w.field == field }); i >= 0 {
			owner, c.read[field] = c.in[i].from, true
		}
	}
	name, problem := owner.modelName()
	if problem != "" {
		owner.entry.Unsupported("%s", problem)
		c.unsupported("%s", problem)
		return nil
	}
	if name == "" {
		owner.entry.Note("No model is chosen in the export, so it uses HEADRACE_MODEL.")
	}
	fields := draft.Fields("model", name, "max_tokens", owner.positive("max_tokens", "max_output_tokens"))
	if value.Field(fields, "max_tokens") != nil {
		fields.Set("allow_truncated", true)
	}
	if n, is := owner.setting("temperature").Number(); is && n >= 0 && n <= 2 && !reasoning.MatchString(name) {
		fields.Set("temperature", n)
	}
	if n, is := owner.setting("top_p").Number(); is && n > 0 && n < 1 {
		fields.Set("top_p", n)
	}
	options := owner.pairs("model_kwargs")
	if owner.setting("json_mode").Bool() {
		options.Set("response_format", draft.Fields("type", "json_object"))
	}
	owner.ignores("top_k", "stop_tokens", "num_ctx", "repeat_penalty", "frequency_penalty", "presence_penalty", "prefill")
	return extend(fields, "options", options)
}

// extend adds to fields what draft.Fields would keep.
func extend(fields *value.Object, pairs ...any) *value.Object {
	for key, v := range draft.Fields(pairs...).All() {
		fields.Set(key, v)
	}
	return fields
}

// question gives the fields for what a model is asked, with the run's files if those come with the message.
func (c *component) question(fields *value.Object, system string) *value.Object {
	extend(fields, "system_prompt", c.text(system), "prompt", c.subject("input_value"))
	if c.call == nil && c.wired("input_value") && c.operand("input_value").files {
		fields.Set("files", "run.files")
	}
	return fields
}

func languageModel(c *component) {
	if fields := c.model(); fields != nil {
		c.add("model", c.question(fields, "system_message"))
	}
}

func agent(c *component) {
	fields := c.model()
	if fields == nil {
		return
	}
	c.question(fields, "system_prompt")
	if history := c.builder.history; history != nil && c.call == nil && c.window() > 0 {
		c.externalMemory()
		recent := *history
		if c.window() < c.builder.window {
			recent = c.json("history", table, fmt.Sprintf("%s[-%d:]", history.expression(), c.window()))
		}
		key, _ := recent.text.Key()
		fields.Set("history", key)
	}
	extend(fields, "max_iterations", c.positive("max_iterations"), "tools", c.tools())
	if c.is("XMLAgent") {
		fields.Set("tool_protocol", "xml")
	}
	if !c.uses("structured_response") || c.setting("output_schema").Empty() {
		c.add("agent", fields)
		return
	}
	o := c.shaped(record, c.add("agent", fields.Set("output_schema", c.rowSchema())))
	c.give(o.key(message, "response"), "response")
}

// rowSchema translates a table of fields into the schema of one record.
func (c *component) rowSchema() *value.Object {
	properties := draft.Fields()
	for _, row := range c.setting("output_schema").List() {
		kind := map[string]string{"int": "integer", "float": "number", "number": "number", "bool": "boolean", "boolean": "boolean", "list": "array", "dict": "object"}[row.Get("type").String()]
		schema := draft.Fields("type", cmp.Or(kind, "string"))
		if row.Get("multiple").Bool() {
			schema = draft.Fields("type", "array", "items", schema)
		}
		if name := row.Get("name").String(); name != "" {
			properties.Set(name, extend(schema, "description", row.Get("description").String()))
		}
	}
	return closedObject(properties, properties.Keys())
}

func closedObject(properties *value.Object, required []string) *value.Object {
	return draft.Fields("type", "object", "properties", properties, "required", required, "additionalProperties", false)
}

func structuredOutput(c *component) {
	fields := c.model()
	if fields == nil {
		return
	}
	list := draft.Fields("objects", draft.Fields("type", "array", "items", c.rowSchema()))
	extend(fields, "system_prompt", c.text("system_prompt"), "prompt", c.subject("input_value"), "output_schema", closedObject(list, list.Keys()))
	rows := c.add("model", fields).key(table, "objects")
	if c.uses("structured_output") {
		c.give(c.json("record", record, fmt.Sprintf(`%[1]s[0] if %[1]s | length == 1 else {"results": %[1]s}`, rows.expression())), "structured_output")
	}
	c.give(rows)
}

// batchRun is a loop with one model call for each row.
func batchRun(c *component) {
	fields := c.model()
	if fields == nil {
		return
	}
	if c.call != nil {
		c.unsupported("Batch Run cannot be a tool.")
		return
	}
	system, column := c.text("system_message"), c.setting("column_name").String()
	rows := c.operand("df")
	if rows.shape != table {
		rows = c.json("rows", table, rows.rows())
	}
	key, _ := rows.text.Key()
	each := c.add("loop", draft.Fields("items", key, "concurrency", 4))
	item, done, outer := *each.at, *each.at, c.region
	c.region = &region{loop: c, parent: outer, head: &item}
	item.port, item.region, done.port = "item", c.region, "done"
	row := each.key(record, "item")
	question := row.text
	if c.ignores("enable_metadata"); column != "" {
		question = c.template("cell", "{{ "+row.expression()+"["+literal(column)+"] }}").text
	} else {
		c.entry.Differs("The model is shown each row as JSON, not as TOML.")
	}
	answer := c.addAs("model", "model", extend(fields, "system_prompt", system, "prompt", question))
	result := c.json("row", record, fmt.Sprintf(`dict((%s.items() | list) + [(%s, %s), ("batch_index", %s)])`, row.expression(),
		literal(cmp.Or(c.setting("output_column_name").String(), "model_response")), answer.expression(), each.key(message, "index").expression()))
	c.builder.flow.Connect(result.at.node, "", each.at.node)
	c.region, c.after = outer, []*outlet{&done}
	c.give(operand{text: draft.Ref(each.at.node, "results"), shape: table, at: &done})
}
