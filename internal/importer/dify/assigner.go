package dify

import (
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

// assignments gathers the writes that one set can make together.
type assignments struct {
	*converter
	n      *node
	mode   string
	values *value.Object
}

func (c *converter) assigner(n *node) {
	items := n.data.Get("items").List()
	if target := n.data.Get("assigned_variable_selector"); len(items) == 0 && !target.Empty() {
		items = []draft.Any{{Value: draft.Fields(
			"variable_selector", target, "operation", n.data.Get("write_mode"), "input_type", "variable", "value", n.data.Get("input_variable_selector"))}}
	}
	a := &assignments{converter: c, n: n, values: draft.Fields()}
	for _, item := range items {
		if problem := a.assign(item); problem != "" {
			a.flush()
			c.helper(n, "failure", draft.KindUnsupported, n.entry.Unsupported("%s", problem))
		}
	}
	if a.flush(); n.main == nil {
		c.work(n, "transform", nil)
	}
}

func (a *assignments) flush() {
	switch fields := draft.Fields("mode", a.mode, "values", a.values); {
	case a.values.Len() == 0:
	case a.n.main == nil:
		a.work(a.n, "set", fields)
	default:
		a.helper(a.n, "more", "set", fields)
	}
	a.values = draft.Fields()
}

func (a *assignments) write(mode, name string, v value.Value) {
	if _, again := a.values.Get(name); again || mode != a.mode {
		a.flush()
	}
	a.mode = mode
	a.values.Set(name, v)
}

// assign adds one write, or says why it cannot.
func (a *assignments) assign(item draft.Any) (problem string) {
	target, operation := selectorOf(item.Get("variable_selector")), item.Get("operation").String()
	variable := a.kindOf(target)
	if len(variable.key) != 2 || variable.key[0] != "session" || len(target) != 2 {
		return "It writes " + fault.Quote(strings.Join(target, ".")) + ", which is no conversation or loop variable."
	}
	name, kind, old := variable.key[1], variable.kind, draft.Variable(variable.key...)
	if operation == "append" {
		kind = strings.Trim(strings.TrimPrefix(kind, kindArray), "[]")
	}
	source, constant := selectorOf(item.Get("value")), typed(item.Get("value"), kind)
	fromVariable := item.Get("input_type").String() != "constant" && operation != "set" && len(source) > 0
	if read := a.kindOf(source).key; fromVariable && len(read) > 0 && read[0] == "session" {
		a.flush() // It must see what the earlier items wrote.
	}
	change := func(format func(operand string) string) {
		a.flush()
		operand := string(value.JSON(constant))
		if fromVariable {
			operand = a.expression(a.n, source)
		}
		a.write("", name, a.compute(a.n, name, asJSON(format(operand))).Field())
	}
	switch operation {
	case "over-write", "set", "append":
		v := draft.EscapeValue(constant)
		if fromVariable {
			v = structured(a.read(a.n, source))
		}
		a.write(map[string]string{"append": "append"}[operation], name, v)
	case "clear":
		a.write("", name, zero(kind))
	case "extend":
		change(func(operand string) string { return old + " + " + operand })
	case "+=", "-=", "*=", "/=":
		change(func(operand string) string { return old + " " + operation[:1] + " " + operand })
	case "remove-first":
		change(func(string) string { return old + "[1:]" })
	case "remove-last":
		change(func(string) string { return old + "[:-1]" })
	default:
		return "The operation " + fault.Quote(operation) + " has no equal here."
	}
	return ""
}
