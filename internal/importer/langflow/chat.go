package langflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
)

// usualWindow is how many messages Langflow loads unless it is told otherwise.
const usualWindow = 100

func chatInput(c *component) {
	c.ignores("session_id", "context_id")
	if !c.field("files").Get("value").Empty() {
		c.entry.Differs("An export does not hold its files. Attach them to the run.")
	}
	o := c.runInput()
	o.files = true
	c.give(o)
}

// runInput gives the run's input, or without one the text that was typed.
func (c *component) runInput() operand {
	if typed := c.typed("input_value").String(); typed != "" {
		return c.template("", "{% if input %}{{ input }}{% else %}"+draft.EscapeTemplate(typed)+"{% endif %}")
	}
	c.entry.Nodes = append(c.entry.Nodes, c.builder.flow.Nodes[0].Name)
	c.builder.flow.Nodes[0].Position = c.position
	c.give(operand{text: draft.Ref("input")})
	return c.gives[""]
}

func textInput(c *component) {
	rival := func(other *component) bool {
		return other != c && (other.isInput() || other.is("TextInput") && len(other.in) == 0)
	}
	if c.call == nil && len(c.in) == 0 && !slices.ContainsFunc(c.builder.steps, rival) {
		c.entry.Note("It takes the run's input.")
		c.runInput()
		return
	}
	c.value("", message, c.text("input_value"))
}

func webhook(c *component) {
	c.entry.Differs("The payload is the run's input. To take HTTP requests, add a webhook trigger.")
	c.json("", record, `input if input is mapping else {"payload": input}`)
}

func output(c *component) {
	o := c.operand("input_value")
	if c.call != nil {
		c.unsupported("An output cannot be a tool.")
		return
	}
	if c.ignores("session_id", "context_id"); o.shape != message {
		c.entry.Differs("It gives records and tables as JSON, not as Markdown.")
	}
	c.join()
	direct := len(c.after) == 1 && o.at == c.after[0] && slices.Equal(o.text[0].Key, []string{o.at.node, "output"})
	if c.region != nil {
		c.entry.Differs("Inside a loop or cycle, it sends its text to the caller as a reply, which is not among the run's outputs.")
		o.at = c.add("reply", draft.Fields("text", o.text)).at
	} else {
		if !direct {
			o = c.value("value", o.shape, o.text)
		}
		c.add("output", nil)
		c.builder.outputs++
	}
	if c.is("ChatOutput") && c.builder.history != nil && c.stores() {
		c.after = []*outlet{o.at}
		c.remember("assistant", o.text)
	}
	c.give(o)
}

func (c *component) stores() bool { return c.setting("should_store_message").String() != "false" }

func (c *component) remember(role string, text draft.Text) operand {
	return c.addAs("stored", "memory", draft.Fields("operation", "append", "name", c.builder.flow.Name, "role", role, "text", text))
}

// window is how many of the session's messages a step reads.
func (c *component) window() int {
	switch {
	case c.is("Agent"), c.is("Memory") && c.choice("mode") != "Store":
		return max(0, c.setting("n_messages").Int(usualWindow))
	}
	return 0
}

// openHistory reads the conversation before anything adds to it, and stores the question, as Langflow's Chat Input does.
func (b *builder) openHistory() {
	var reader *component
	for _, c := range b.steps {
		if c.window() > b.window {
			reader, b.window = c, c.window()
		}
	}
	if reader == nil {
		return
	}
	chat := &component{builder: b, title: "History", gives: map[string]operand{}}
	i := slices.IndexFunc(b.steps, func(c *component) bool { return c.is("ChatInput") && c.stores() && len(c.in) == 0 })
	if i >= 0 && b.steps[i].output("").at != nil {
		chat.after = []*outlet{b.steps[i].output("").at}
	}
	history := chat.add("memory", draft.Fields("name", b.flow.Name, "window", b.window)).key(table, "messages")
	if b.history, b.root = &history, history.at; i >= 0 {
		chat.title = b.steps[i].title
		b.root = chat.remember("user", b.steps[i].output("").text).at
	}
	reader.Note("Give runs a session to keep a conversation: without one, nothing is remembered.")
}

func memory(c *component) {
	if c.choice("mode") == "Store" {
		storeMessage(c)
		return
	}
	if c.builder.history == nil || c.window() == 0 {
		c.value("", message, "")
		return
	}
	c.externalMemory()
	c.entry.Differs("It gives the earlier turns of the session, without the present message.")
	rows := c.builder.history.expression()
	if role := map[string]string{"User": "user", "Machine": "assistant"}[c.choice("sender_type", "sender")]; role != "" {
		rows = "(" + rows + ` | selectattr("role", "eq", "` + role + `") | list)`
	}
	if c.window() < c.builder.window {
		rows += "[-" + strconv.Itoa(c.window()) + ":]"
	}
	if c.choice("order") == "Descending" {
		c.entry.Differs("Its messages are in the order in which they were sent.")
	}
	messages := c.json("rows", table, mapRows(rows, "",
		`{"text": row["text"], "sender": "User" if row["role"] == "user" else "Machine", "sender_name": "User" if row["role"] == "user" else "AI"}`))
	c.give(messages, "dataframe", "messages")
	if c.uses("messages_text") || !c.uses("dataframe", "messages") {
		c.template("", eachRow(messages, c.rowTemplate(cmp.Or(c.setting("template").String(), "{sender_name}: {text}")), "\n"))
	}
}

func storeMessage(c *component) {
	c.externalMemory()
	text, role := c.subject("message"), "assistant"
	if strings.EqualFold(c.choice("sender"), "User") {
		role = "user"
	}
	c.give(operand{text: text, at: c.remember(role, text).at})
}

func (c *component) externalMemory() {
	c.ignores("session_id", "context_id")
	for _, w := range c.wires("memory") {
		w.from.used = true
		w.from.entry.Differs("It is not contacted: the conversation is kept in Headrace's own store, and starts empty.")
	}
}
