package kinds

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/compare"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// testOf returns the comparison with the value of a field.
func testOf(s *engine.Step, field, operator string, ignoreCase bool) (compare.Test, error) {
	if literal := s.Node.Tests[field]; literal != nil {
		return literal, nil
	}
	with, err := s.Text(field)
	if err != nil {
		return nil, err
	}
	return compare.New(operator, with, ignoreCase)
}

// ruleTest returns the test of the rule whose fields follow prefix. Clauses are tried in order until one decides, so
// an earlier one can guard a later one.
func ruleTest(s *engine.Step, prefix string, rule flow.Rule) compare.Test {
	list, clauses := flow.ClausesOf(rule)
	tests := make([]compare.Test, len(clauses))
	for i, clause := range clauses {
		tests[i] = ruleTest(s, prefix+list+"."+strconv.Itoa(i)+".", clause)
	}
	single := sync.OnceValues(func() (compare.Test, error) {
		return testOf(s, prefix+"value", rule.GetOperator(), rule.GetIgnoreCase())
	})
	return func(subject value.Value) (_ bool, err error) {
		if s.Has(prefix + "key") {
			subject, err = s.Eval(prefix + "key")
		} else if within, ok := rule.(interface{ GetField() string }); ok {
			subject, err = fieldOf(subject, within.GetField())
		}
		if err != nil {
			return false, err
		}
		for _, test := range tests {
			if passed, err := test(subject); err != nil || passed == (list == "any") {
				return passed, err
			}
		}
		if len(tests) > 0 {
			return list == "all", nil
		}
		test, err := single()
		if err != nil {
			return false, err
		}
		return test(subject)
	}
}

func condition(s *engine.Step) (engine.Result, error) {
	passed, err := ruleTest(s, "", s.Node.Spec.GetCondition())(nil)
	return s.Pass(strconv.FormatBool(passed)), err
}

func unsupported(s *engine.Step) (engine.Result, error) {
	return engine.Result{}, fault.Refused("UNSUPPORTED", "%s", s.Node.Spec.GetUnsupported().GetReason())
}

func ifElse(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetIfElse()
	subject, err := s.Eval("text")
	test, failed := testOf(s, "match_text", spec.GetOperator(), !spec.GetCaseSensitive())
	if err := cmp.Or(err, failed); err != nil {
		return engine.Result{}, err
	}
	passed, err := test(subject)
	if err != nil {
		return engine.Result{}, err
	}
	port := strconv.FormatBool(passed)
	capped := s.Node.CapPort != "" && port != s.Node.CapPort && s.LoopCount() >= int(spec.GetMaxIterations())
	if capped {
		port = s.Node.CapPort
	}
	result := s.Pass(port)
	if s.Has("message") {
		result = engine.Result{Port: port}
		result.Value, err = s.Eval("message")
	}
	result.Keys = value.NewObject(1).Set("capped", capped)
	return result, err
}

func filter(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetFilter()
	items, single, err := itemsOf(s)
	if err != nil {
		return engine.Result{}, err
	}
	test, parts := ruleTest(s, "", spec), map[bool][]value.Value{}
	for i, item := range items {
		passed, err := test(item)
		if fault.Reason(err) == reasonMissingField {
			return engine.Result{}, fault.Invalid(reasonMissingField, "item %d %v", i, err)
		} else if err != nil {
			return engine.Result{}, fault.Invalid(fault.Reason(err), "item %d: %v", i, err)
		}
		parts[passed] = append(parts[passed], item)
	}
	result := s.Pass("")
	result.Split = value.NewObject(2)
	for _, passed := range []bool{true, false} {
		if part := parts[passed]; single && part != nil {
			result.Split.Set(strconv.FormatBool(passed), part[0])
		} else if part != nil {
			result.Split.Set(strconv.FormatBool(passed), part)
		}
	}
	return result, nil
}

func fieldOf(item value.Value, field string) (value.Value, error) {
	if field == "" {
		return item, nil
	}
	object, _ := item.(*value.Object)
	if v, ok := object.Get(field); ok {
		return v, nil
	}
	if v, ok := value.Lookup(item, strings.Split(field, ".")); ok {
		return v, nil
	}
	return nil, fault.Invalid(reasonMissingField, "has no field %s%s", fault.Quote(field), suggest.Hint(field, object.Keys()))
}
