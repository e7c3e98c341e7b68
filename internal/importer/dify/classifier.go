package dify

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

func (c *converter) classifier(n *node) {
	classes := n.data.Get("classes").List()
	if len(classes) == 0 {
		c.unsupported(n, "It has no classes to choose from.")
		return
	}
	instructions := c.text(n, cmp.Or(n.data.Get("instruction").String(), n.data.Get("instructions").String()))
	var routes []*value.Object
	var names, ids []string
	n.ports = map[string]string{}
	taken := map[string]bool{"error": true, "": true}
	for i, class := range classes {
		text := c.text(n, class.Get("name").String())
		label, constant := text.Constant()
		name := strings.TrimSpace(label)
		if len(name) > 48 || strings.ContainsAny(name, "\r\n") || taken[strings.ToLower(name)] || strings.HasPrefix(name, "class ") {
			name = "class " + strconv.Itoa(i+1)
		}
		if !constant {
			instructions = draft.Join(instructions, draft.Literal("\n\nThe route "+name+" is for: "), text)
		}
		routes = append(routes, draft.Fields("name", name, "description", label))
		names, ids = append(names, draft.Quote(name)+": "+textual(text)), append(ids, draft.Quote(name)+": "+draft.Quote(class.Get("id").String()))
		taken[strings.ToLower(name)], n.ports[class.Get("id").String()] = true, name
	}
	key := c.key(n, selectorOf(n.data.Get("query_variable_selector")))
	c.work(n, "router", draft.Fields("mode", "model", "model", modelName(n, n.data.Get("model")), "key", key,
		"instructions", instructions, "routes", list(routes...), "default_route", value.Field(routes[0], "name")))
	n.entry.Differs("The model chooses with this platform's prompt and its own default parameters.")
	if c.chat && n.data.Get("memory").IsObject() || n.data.Get("vision", "enabled").Bool() {
		n.entry.Differs("The model sees neither earlier turns nor files.")
	}
	for name, table := range map[string][]string{"class_name": names, "class_id": ids} {
		n.outputs[name] = output{template: asJSON("{" + strings.Join(table, ", ") + "}.get(" + draft.Variable(n.name, "route") + ")")}
	}
}
