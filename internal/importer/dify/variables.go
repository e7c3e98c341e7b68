package dify

import (
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// Dify's types of value. That of a list starts with kindArray.
const (
	kindString  = "string"
	kindNumber  = "number"
	kindBoolean = "boolean"
	kindObject  = "object"
	kindFile    = "file"
	kindArray   = "array"
)

// zero is what a variable of a type holds once it is cleared.
func zero(kind string) value.Value {
	switch {
	case strings.HasPrefix(kind, kindArray):
		return []value.Value{}
	case kind == kindObject:
		return draft.Fields()
	case kind == kindNumber || kind == "integer" || kind == "float":
		return value.Int(0)
	case kind == kindBoolean || kind == "bool":
		return false
	}
	return ""
}

// typed returns a constant of a type. Dify's editor saves many of them as text.
func typed(v draft.Any, kind string) value.Value {
	if v.Empty() {
		return zero(kind)
	}
	if text, is := v.Value.(string); is && zero(kind) != "" {
		if parsed, err := value.Parse([]byte(text)); err == nil {
			return parsed
		}
	}
	return v.Value
}

func (c *converter) declareVariables() {
	c.environment, c.conversation = map[string]output{}, map[string]output{}
	c.constants, c.secrets = map[string]string{}, map[string]string{}
	c.declareInput()
	c.work(c.start, typeStart, nil)
	constants := draft.Fields()
	for _, variable := range c.workflow.Get("environment_variables").List() {
		name, kind := variable.Get("name").String(), variable.Get("value_type").String()
		v := typed(variable.Get("value"), kind)
		if kind == "secret" || kind == kindString && holdsKey(name, value.Text(v)) {
			c.secrets[name] = value.Text(v)
			c.Secret(value.Text(v))
			continue
		}
		c.constants[name] = value.Text(v)
		constants.Set(name, draft.EscapeValue(v))
		c.environment[name] = output{kind: kind, key: []string{"", "output", name}, prelude: func() string {
			return c.afterStart("Environment", "transform", draft.Fields().Set("value", constants))
		}}
	}
	for _, variable := range c.workflow.Get("conversation_variables").List() {
		name, kind := variable.Get("name").String(), variable.Get("value_type").String()
		key := c.sessionVariable(name)
		c.conversation[name] = output{kind: kind, key: key}
		c.sessionDefault(key[1], typed(variable.Get("value"), kind))
	}
	if len(c.conversation) > 0 {
		c.Note("Conversation variables last across the runs of one session, so give each conversation a session id.")
	}
}

// sessionVariable reserves a session variable, and returns its key.
func (c *converter) sessionVariable(title string) []string {
	wanted := draft.Identifier(title, "variable")
	name := wanted
	for i := 2; c.sessionNames[name]; i++ {
		name = wanted + "_" + strconv.Itoa(i)
	}
	c.sessionNames[name] = true
	return []string{"session", name}
}

func (c *converter) sessionDefault(name string, v value.Value) {
	defaults, ok := value.Field(c.Settings, "session_defaults").(*value.Object)
	if !ok {
		defaults = draft.Fields()
		c.Settings.Set("session_defaults", defaults)
	}
	defaults.Set(name, v)
}

// afterStart adds a node that every other can read, once, and returns its name.
func (c *converter) afterStart(title, kind string, fields *value.Object) string {
	if c.prelude[title] == "" {
		c.prelude[title] = c.extend(c.start, c.NodeName(title), kind, fields).Name
	}
	return c.prelude[title]
}

// countTurns adds the nodes that count a conversation's turns, from 1, and returns the one that passes on the count.
func (c *converter) countTurns() string {
	if c.prelude["Turn"] == "" {
		key := c.sessionVariable("dialogue_count")
		c.sessionDefault(key[1], value.Int(0))
		turn := c.afterStart("Turn", "transform", computed("{{ "+draft.Variable(key...)+" + 1 }}"))
		c.afterStart("Count turn", "set", draft.Fields("values", draft.Fields(key[1], draft.Ref(turn, "output"))))
	}
	return c.prelude["Turn"]
}
