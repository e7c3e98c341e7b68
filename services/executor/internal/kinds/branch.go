package kinds

import (
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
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

func holds(s *engine.Step, subjectField, valueField, operator string, ignoreCase bool) (bool, error) {
	subject, err := s.Eval(subjectField)
	if err != nil {
		return false, err
	}
	test, err := testOf(s, valueField, operator, ignoreCase)
	if err != nil {
		return false, err
	}
	return test(subject)
}

func condition(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetCondition()
	passed, err := holds(s, "key", "value", spec.GetOperator(), spec.GetIgnoreCase())
	return s.Pass(strconv.FormatBool(passed)), err
}

func ifElse(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetIfElse()
	passed, err := holds(s, "text", "match_text", spec.GetOperator(), !spec.GetCaseSensitive())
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
	test, err := testOf(s, "value", spec.GetOperator(), spec.GetIgnoreCase())
	if err != nil {
		return engine.Result{}, err
	}
	parts := map[bool][]value.Value{}
	for i, item := range items {
		subject, err := fieldOf(item, spec.GetField(), i)
		if err != nil {
			return engine.Result{}, err
		}
		passed, err := test(subject)
		if err != nil {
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

func fieldOf(item value.Value, field string, index int) (value.Value, error) {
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
	return nil, fault.Invalid(reasonMissingField, "item %d has no field %s%s", index, fault.Quote(field), suggest.Hint(field, object.Keys()))
}
