package dify

import (
	"slices"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

const usualPasses = 100

// translateBody translates what leaves from a port of n's last node. It returns a node without a chain that follows all of that.
func (c *converter) translateBody(n *node, port string) (*node, error) {
	order, err := c.sorted(n.body)
	if err == nil {
		err = c.translateAll(order)
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range n.body {
		c.Connect(n.last, port, entry.first)
	}
	tail := &node{name: n.name, parent: n, entry: n.entry, live: true}
	for _, member := range order {
		if len(member.out) == 0 {
			tail.in = append(tail.in, &edge{from: member, to: tail, handle: member.anyHandle()})
		}
	}
	c.placed = append(c.placed, tail)
	return tail, nil
}

// anyHandle returns a handle by which an edge can wait for n.
func (n *node) anyHandle() string {
	switch n.kind {
	case typeIfElse:
		return "false"
	case typeClassifier:
		return n.data.Get("classes", "0", "id").String()
	}
	return "source"
}

// mayStopShort reports whether a body can end before its tail.
func (c *converter) mayStopShort(n *node) bool {
	return len(n.body) == 0 || slices.ContainsFunc(c.nodes, func(member *node) bool {
		return member.parent == n && (member.kind == typeIfElse || member.kind == typeClassifier || member.failsOver())
	})
}

func (c *converter) iteration(n *node) error {
	return c.gatherAnswers(n, func() (*node, error) {
		items, wanted := selectorOf(n.data.Get("iterator_selector")), selectorOf(n.data.Get("output_selector"))
		fields, onError := draft.Fields("items", c.key(n, items)), n.data.Get("error_handle_mode").String()
		if n.data.Get("is_parallel").Bool() {
			fields.Set("concurrency", value.Int(min(max(n.data.Get("parallel_nums").Int(10), 1), 1000)))
		}
		if onError == "continue-on-error" || onError == "remove-abnormal-output" {
			fields.Set("on_item_error", "continue")
		}
		c.work(n, "loop", fields)
		n.ports = map[string]string{"source": "done"}
		item := output{key: []string{n.name, "item"}, kind: map[string]string{
			"array[file]": kindFile, "array[number]": kindNumber, "array[object]": kindObject,
		}[c.kindOf(items).kind]}
		n.outputs = map[string]output{"item": item, "index": {key: []string{n.name, "index"}, kind: kindNumber}}
		tail, err := c.translateBody(n, "item")
		if err != nil {
			return nil, err
		}
		if short := c.mayStopShort(n); len(tail.in) == 1 && !short && c.arrives(tail, wanted) {
			c.connect(tail.in[0].from, "source", n.name)
			tail.in = nil
		} else {
			c.Connect(c.helper(tail, "result", "transform", draft.Fields().Set("value", structured(c.read(tail, wanted)))), "", n.name)
			if short {
				c.Connect(n.name, "item", tail.first)
			}
		}
		n.outputs = map[string]output{"output": c.collected(n, c.kindOf(wanted).isList(), onError)}
		return tail, nil
	})
}

// collected is an iteration's output. Dify flattens results that are lists, and marks a failed item with null or leaves it out.
func (c *converter) collected(n *node, lists bool, onError string) output {
	results, flatten := draft.Variable(n.name, "results"), n.data.Get("flatten_output")
	switch {
	case lists && (flatten.Value == nil || flatten.Bool()):
		return output{kind: kindArray, template: asJSON(results + " | select | sum(start=[])")}
	case onError == "continue-on-error":
		return output{kind: kindArray, template: "{% set all = " + results + " | list %}{% for failure in " + draft.Variable(n.name, "failures") +
			` | sort(attribute="index") %}{% set _ = all.insert(failure["index"], none) %}{% endfor %}{{ all | tojson }}`}
	case onError == "remove-abnormal-output" && c.mayStopShort(n):
		return output{kind: kindArray, template: asJSON(results + ` | reject("none") | list`)}
	}
	return output{kind: kindArray, key: []string{n.name, "results"}}
}

// loop becomes a cycle whose head decides whether it is over. Its variables are session variables, set anew at each entry.
func (c *converter) loop(n *node) error {
	return c.gatherAnswers(n, func() (*node, error) {
		c.loopVariables(n)
		rounds := min(max(n.data.Get("loop_count").Int(10), 0), 1_000_000)
		if rounds >= (draft.Any{Value: value.Field(c.Settings, "max_passes")}).Int(usualPasses) {
			c.Settings.Set("max_passes", value.Int(rounds+1))
		}
		over := []*value.Object{draft.Fields("key", n.name+".loop_count", "operator", "greater_than", "value", rounds)}
		if n.exit != "" {
			over = append(over, draft.Fields("key", "session."+n.exit, "operator", "is_true"))
		}
		breaks, joiner := n.data.Get("break_conditions").List(), n.data.Get("logical_operator").String()
		afterwards := slices.ContainsFunc(breaks, func(condition draft.Any) bool {
			read := c.byID[condition.Get("variable_selector", "0").String()]
			return read != nil && read.parent == n
		})
		before := len(n.steps)
		if len(breaks) > 0 && !afterwards {
			// Only its own body can read a loop's variables while it runs.
			inside := &node{name: n.name, parent: n, entry: n.entry, last: n.last}
			over = append(over, c.rule(inside, breaks, joiner))
			if n.steps, n.last = append(n.steps, inside.steps...), inside.last; n.first == "" {
				n.first = inside.first
			}
		}
		c.work(n, "condition", combine("any", over))
		tail, err := c.translateBody(n, "false")
		if err != nil {
			return nil, err
		}
		back, done := "", c.NodeName(n.name+" done")
		if afterwards {
			back = "false"
			c.Connect(c.helper(tail, "break", "condition", c.rule(tail, breaks, joiner)), "true", done)
		} else {
			c.helper(tail, "next", "transform", draft.Fields().Set("value", nil))
		}
		if c.mayStopShort(n) {
			c.Connect(n.name, "false", tail.first)
		}
		c.Connect(tail.last, back, n.steps[before].Name)
		c.Connect(n.name, "true", c.add(tail, done, "transform", nil).Name)
		n.last = done
		return tail, nil
	})
}

func (c *converter) loopVariables(n *node) {
	initial, prefix := draft.Fields(), draft.Identifier(n.name, "loop")+"_"
	for _, variable := range n.data.Get("loop_variables").List() {
		name, kind := variable.Get("label").String(), variable.Get("var_type").String()
		key := c.sessionVariable(prefix + name)
		if variable.Get("value_type").String() == "variable" {
			initial.Set(key[1], structured(c.read(n, selectorOf(variable.Get("value")))))
		} else {
			initial.Set(key[1], draft.EscapeValue(typed(variable.Get("value"), kind)))
		}
		n.outputs[name] = output{kind: kind, key: key}
	}
	if slices.ContainsFunc(c.nodes, func(member *node) bool { return member.parent == n && member.kind == "loop-end" }) {
		n.exit = c.sessionVariable(prefix + "exit")[1]
		initial.Set(n.exit, false)
	}
	if initial.Len() > 0 {
		c.helper(n, "start", "set", draft.Fields("values", initial))
		n.entry.Differs("Its variables are session variables, so runs of one session, or items of a parallel iteration, must not be in it at once.")
	}
}

func (c *converter) loopEnd(n *node) {
	if n.parent == nil || n.parent.exit == "" {
		c.unsupported(n, "It ends a loop, but stands in none.")
		return
	}
	c.work(n, "set", draft.Fields("values", draft.Fields(n.parent.exit, true)))
}
