package flow

import (
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow/compare"
)

// Rule is one comparison or a combination of clauses: a condition, a filter, a route or a clause.
type Rule interface {
	GetOperator() string
	GetIgnoreCase() bool
	GetAll() []*flowv1.Clause
	GetAny() []*flowv1.Clause
}

// ClausesOf returns the field that holds a rule's clauses, and those clauses. One comparison has none.
func ClausesOf(rule Rule) (string, []*flowv1.Clause) {
	if len(rule.GetAny()) > 0 {
		return "any", rule.GetAny()
	}
	return "all", rule.GetAll()
}

// checkRule checks the rule whose fields follow prefix within a node's kind.
func (c *compiler) checkRule(n *Node, prefix string, rule Rule) {
	at := func(field string) string { return n.kindPath(prefix + field) }
	list, clauses := ClausesOf(rule)
	switch {
	case len(clauses) == 0 && (c.doc.broken[at("all")] || c.doc.broken[at("any")]):
	case len(clauses) == 0:
		c.comparison(n, prefix+"value", rule.GetOperator(), rule.GetIgnoreCase())
	case list == "any" && len(rule.GetAll()) > 0:
		c.report(at(list), "all and any cannot stand together; make one a clause of the other")
	case n.Fields[prefix+"value"] != nil || rule.GetOperator() != "equals" || rule.GetIgnoreCase():
		c.report(at(list), "%s cannot stand together with operator, value or ignore_case; give those to its clauses", list)
	}
	for i, clause := range clauses {
		inner := join(prefix+list, i) + "."
		if n.Kind == "filter" && clause.GetKey() != "" {
			c.report(n.kindPath(inner+"key"), "a filter tests its items, so its clauses take field, not key")
		} else if n.Kind != "filter" && clause.GetField() != "" {
			c.report(n.kindPath(inner+"field"), "field counts only in a filter; name the value with key")
		}
		c.checkRule(n, inner, clause)
	}
}

func (c *compiler) comparison(n *Node, path, operator string, ignoreCase bool) {
	if c.doc.broken[n.kindPath(strings.TrimSuffix(path, label(path))+"operator")] {
		return
	}
	with, literal := n.literal(path)
	switch needed := compare.NeedsValue(operator); {
	case needed && n.Fields[path] == nil:
		c.report(n.kindPath(path), "the operator %s needs a %s to compare with", operator, label(path))
	case literal || !needed:
		test, err := compare.New(operator, with, ignoreCase)
		if err != nil {
			c.report(n.kindPath(path), "%v", err)
		}
		if n.Tests == nil {
			n.Tests = map[string]compare.Test{}
		}
		n.Tests[path] = test
	}
}
