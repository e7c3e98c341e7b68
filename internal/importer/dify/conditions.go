package dify

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/importer/draft"
	"github.com/headrace-dev/headrace/internal/value"
)

var (
	textOperators = map[string]string{
		"contains": "contains", "not contains": "not_contains", "start with": "starts_with", "end with": "ends_with", "is": "equals", "is not": "not_equals",
	}
	// numberOperators gives each of Dify's as a flow's operator and as a template's.
	numberOperators = map[string][2]string{
		"=": {"number_equals", "=="}, "≠": {"number_not_equals", "!="}, ">": {"greater_than", ">"}, "<": {"less_than", "<"},
		"≥": {"greater_or_equal", ">="}, "≤": {"less_or_equal", "<="},
	}
	nullOperators = map[string]string{"null": "is_null", "is null": "is_null", "not exists": "is_null", "not null": "is_not_null", "is not null": "is_not_null", "exists": "is_not_null"}
)

func operatorOf(condition draft.Any) string {
	written := condition.Get("comparison_operator").String()
	return cmp.Or(map[string]string{"==": "=", "!=": "≠", ">=": "≥", "<=": "≤"}[written], written)
}

func list(items ...*value.Object) []value.Value {
	values := make([]value.Value, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}

// combine joins clauses with all or any. Of none, all hold and not any.
func combine(joiner string, clauses []*value.Object) *value.Object {
	switch len(clauses) {
	case 0:
		return draft.Fields("key", "run.id", "operator", map[string]string{"all": "is_not_null", "any": "is_null"}[joiner])
	case 1:
		return clauses[0]
	}
	return draft.Fields(joiner, list(clauses...))
}

// casesOf returns an if-else's cases. An old one is its own only case.
func casesOf(n *node) []draft.Any {
	if cases := n.data.Get("cases").List(); len(cases) > 0 {
		return cases
	}
	return []draft.Any{{Value: draft.Fields("case_id", "true", "conditions", n.data.Get("conditions"), "logical_operator", n.data.Get("logical_operator"))}}
}

func (c *converter) ifElse(n *node) {
	cases := casesOf(n)
	n.ports = map[string]string{"false": "else"}
	routes := make([]*value.Object, len(cases))
	for i, written := range cases {
		rule := c.rule(n, written.Get("conditions").List(), written.Get("logical_operator").String())
		if len(cases) == 1 {
			n.ports = map[string]string{"false": "false", written.Get("case_id").String(): "true"}
			c.work(n, "condition", rule)
			return
		}
		name := "case " + strconv.Itoa(i+1)
		routes[i], n.ports[written.Get("case_id").String()] = draft.Fields("name", name), name
		for field, v := range rule.All() {
			routes[i].Set(field, v)
		}
	}
	c.work(n, "router", draft.Fields("routes", list(routes...), "default_route", "else"))
}

func (c *converter) rule(n *node, conditions []draft.Any, joiner string) *value.Object {
	clauses := make([]*value.Object, len(conditions))
	for i, condition := range conditions {
		clauses[i] = c.clause(n, condition)
	}
	if joiner == "or" {
		return combine("any", clauses)
	}
	return combine("all", clauses)
}

func (c *converter) clause(n *node, condition draft.Any) *value.Object {
	s, operator, with := selectorOf(condition.Get("variable_selector")), operatorOf(condition), condition.Get("value")
	known := c.kindOf(s)
	kind := cmp.Or(condition.Get("varType").String(), known.kind, kindString)
	if of := condition.Get("sub_variable_condition"); len(of.Get("conditions").List()) > 0 {
		return c.byTemplate(n, c.filesTest(n, c.expression(n, s), of))
	}
	if len(s) == 3 && c.kindOf(s[:2]).kind == kindFile {
		file := c.expression(n, s[:2])
		return c.byTemplate(n, file+" and "+c.test(n, attribute(n, file, s[2]), operator, with))
	}
	key := c.key(n, s)
	is := func(operator string) *value.Object { return draft.Fields("key", key, "operator", operator) }
	compared := func(operator string, with draft.Any) *value.Object {
		text := with.String()
		if kind == kindBoolean {
			text = strings.ToLower(text)
		}
		return is(operator).Set("value", c.text(n, text).Field())
	}
	each := func(joiner, operator string) *value.Object {
		var clauses []*value.Object
		for _, item := range with.List() {
			clauses = append(clauses, compared(operator, item))
		}
		return combine(joiner, clauses)
	}
	// Null passes no comparison in Dify, not even a negative one.
	guarded := func(clause *value.Object) *value.Object {
		if known.optional {
			return combine("all", []*value.Object{is("is_not_null"), clause})
		}
		return clause
	}
	switch negative := strings.HasPrefix(operator, "not "); {
	case operator == "is not":
		return guarded(compared("not_equals", with))
	case textOperators[operator] != "":
		return compared(textOperators[operator], with)
	case numberOperators[operator][0] != "":
		return guarded(compared(numberOperators[operator][0], with))
	case nullOperators[operator] != "":
		return is(nullOperators[operator])
	case operator == "in":
		return each("any", "equals")
	case operator == "not in":
		return each("all", "not_equals")
	case operator == "all of":
		return each("all", "contains")
	case operator != "empty" && operator != "not empty":
		return c.byTemplate(n, c.test(n, "", operator, with))
	case kind == kindString: // Spaces are not empty in Dify.
		return is(map[bool]string{false: "equals", true: "not_equals"}[negative]).Set("value", "")
	case kind == kindNumber || kind == kindBoolean: // Zero and false are.
		return c.byTemplate(n, c.test(n, c.expression(n, s), operator, with))
	default:
		return is(map[bool]string{false: "is_empty", true: "is_not_empty"}[negative])
	}
}
