package dify

import (
	"cmp"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

const roleUser = "user"

type message struct {
	role string
	text draft.Text
}

func (c *converter) llm(n *node) {
	fields, history := modelFields(n, n.data.Get("model")), c.history(n)
	written, inOneText := n.data.Get("prompt_template").List(), n.data.Get("prompt_template").IsObject()
	if inOneText {
		written = []draft.Any{n.data.Get("prompt_template")}
		n.entry.Differs("The prompt of a completion model is sent as a chat message.")
	}
	var messages []message
	for _, item := range written {
		role := cmp.Or(item.Get("role").String(), roleUser)
		if template := item.Get("jinja2_text").String(); item.Get("edition_type").String() == "jinja2" && template != "" {
			messages = append(messages, message{role, c.render(n, role+" prompt", c.bind(n, template, n.data.Get("prompt_config", "jinja2_variables")))})
		} else if text := item.Get("text").String(); strings.TrimSpace(text) != "" {
			messages = append(messages, message{role, c.prompt(n, text, history)})
		}
	}
	if inOneText {
		history = nil
	} else if history != nil {
		messages = append(messages, message{roleUser, c.prompt(n, cmp.Or(n.data.Get("memory", "query_prompt_template").String(), "{{#sys.query#}}"), nil)})
	}
	setMessages(n, fields, messages)
	c.attach(n, fields, history)
	n.outputs["text"] = output{key: []string{n.name, "response"}}
	n.outputs["usage"] = output{kind: kindObject, key: []string{n.name, "usage"}, differs: "A model's usage has input_tokens, output_tokens and total_tokens, and no prices."}
	n.outputs["finish_reason"] = output{key: []string{n.name, "finish_reason"}}
	if schema := n.data.Get("structured_output", "schema"); n.data.Get("structured_output_enabled").Bool() && schema.IsObject() {
		fields.Set("output_schema", schema.Value)
		n.outputs["structured_output"] = output{kind: kindObject, key: []string{n.name, "output"}}
	} else {
		fields.Set("allow_truncated", true)
		n.passes = "text"
	}
	if n.data.Get("reasoning_format").String() == "separated" {
		n.entry.Differs("Reasoning that the model writes into its answer is not separated from it.")
	}
	c.work(n, "model", fields)
}

// setMessages splits a conversation into the fields of a model.
func setMessages(n *node, fields *value.Object, messages []message) {
	prompt := draft.Literal("Continue.")
	switch last := len(messages) - 1; {
	case last < 0:
		n.entry.Differs(`It has no prompt, so the model is told "Continue."`)
	case messages[last].role == "assistant":
		n.entry.Differs(`Its prompt ends with the assistant's words, after which the model is told "Continue."`)
	default:
		if messages[last].role != roleUser {
			n.entry.Differs("Its prompt has no user's message at the end, so the system's is sent as that.")
		}
		prompt, messages = messages[last].text, messages[:last]
	}
	if len(messages) > 0 && messages[0].role == "system" {
		fields.Set("system_prompt", messages[0].text.Field())
		messages = messages[1:]
	}
	var turns []*value.Object
	for _, m := range messages {
		turns = append(turns, draft.Fields("role", m.role).Set("text", m.text.Field()))
	}
	if len(turns) > 0 {
		fields.Set("messages", list(turns...))
	}
	fields.Set("prompt", prompt.Field())
}

// prompt is text with the placeholders that only a model's prompt has.
func (c *converter) prompt(n *node, source string, history []string) draft.Text {
	return c.expressible(n, substitute(source, func(s selector) (draft.Text, bool) {
		switch {
		case len(s) > 1:
			if kind := c.kindOf(s).kind; kind == kindFile || kind == "array[file]" {
				n.entry.Differs("A file in the prompt is shown as its name and id. To show its content, name it in files.")
			}
			return c.read(n, s), true
		case s[0] == "query":
			return c.read(n, selector{"sys", "query"}), true
		case s[0] == "context" && n.data.Get("context", "enabled").Bool():
			return c.context(n, selectorOf(n.data.Get("context", "variable_selector"))), true
		case s[0] == "histories" && history != nil:
			prefix := n.data.Get("memory", "role_prefix")
			user, assistant := cmp.Or(prefix.Get(roleUser).String(), "Human"), cmp.Or(prefix.Get("assistant").String(), "Assistant")
			return c.render(n, "history", "{% for turn in "+draft.Variable(history...)+" %}{{ "+draft.Quote(user)+` if turn.role == "user" else `+
				draft.Quote(assistant)+` }}: {{ turn.text }}{{ "\n" if not loop.last }}{% endfor %}`), true
		}
		return nil, true
	}))
}

// context is the text of a model's context: that of the passages, if it is a list of them.
func (c *converter) context(n *node, s selector) draft.Text {
	if source, out, _, _ := c.find(s); source != nil && source.kind == "knowledge-retrieval" && source.passes == passages {
		return c.read(n, selector{s[0], passages})
	} else if out.isList() {
		return c.render(n, "context", "{% for item in "+c.expression(n, s)+` or [] %}{{ item if item is string else item.content }}{{ "\n" if not loop.last }}{% endfor %}`)
	}
	return c.read(n, s)
}
