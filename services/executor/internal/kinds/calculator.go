package kinds

import (
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/arithmetic"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func calculator(s *engine.Step) (engine.Result, error) {
	expression, err := s.Text("expression")
	if err != nil {
		return engine.Result{}, err
	}
	number, err := arithmetic.Evaluate(expression)
	if err != nil {
		return engine.Result{}, fault.Invalid("BAD_EXPRESSION", "%s cannot be worked out: %v", fault.Quote(expression), err)
	}
	return engine.Result{Value: value.Number(number)}, nil
}
