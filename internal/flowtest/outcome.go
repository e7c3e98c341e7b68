package flowtest

import (
	"strconv"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// Outcome is what one turn's run did.
type Outcome struct {
	// State is in lower case.
	State     string
	Outputs   *value.Object
	Sources   []value.Value
	Variables *value.Object
	Error     *executorv1.Failure
	// Usage is nil if no call had any.
	Usage *modelv1.Usage
	// Steps holds the nodes and tools that ran, in order.
	Steps []*Step
	// Calls holds what a recording of the run would.
	Calls   []*Call
	Decided Scripts[Decision]
	// Undecided names the approvals that wait.
	Undecided []string
	// Problems came up while it ran. Halted says that one of them ended the run, so that there is nothing to judge.
	Problems []Problem
	Halted   bool
}

// Step is one run of a node or a tool.
type Step struct {
	Path, Name string
	// Inner says that it is an agent's tool or worker, or lies within one, and so is no part of the path.
	Inner bool
	// Arguments is nil unless it is a tool that a model called.
	Arguments *value.Object
	// Values holds its keys, and output, port, error, request and attempts.
	Values *value.Object
}

func (o *Outcome) output() value.Value {
	for _, first := range o.Outputs.All() {
		return first
	}
	return nil
}

func (o *Outcome) path() (path []string) {
	for _, s := range o.Steps {
		if !s.Inner {
			path = append(path, s.Path)
		}
	}
	return path
}

func (o *Outcome) runsOf(path string) (steps []*Step) {
	for _, s := range o.Steps {
		if s.Path == path {
			steps = append(steps, s)
		}
	}
	return steps
}

// values holds what expect can name.
func (o *Outcome) values() *value.Object {
	var failure value.Value
	if e := o.Error; e != nil {
		failure = value.NewObject(3).Set("reason", e.GetReason()).Set("message", e.GetMessage()).Set("node", e.GetNode())
	}
	return value.NewObject(7).Set("output", o.output()).Set("outputs", o.Outputs.Clone()).Set("error", failure).
		Set("sources", append([]value.Value{}, o.Sources...)).Set("variables", o.Variables.Clone()).
		Set("cost", dollars(o.Usage.GetCost())).Set("tokens", value.Int(int64(o.Usage.GetTotalTokens())))
}

// dollars drops the error that a sum of floats gathers.
func dollars(cost float64) value.Number {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(cost, 'f', 10, 64), 64)
	return value.Number(strconv.FormatFloat(rounded, 'f', -1, 64))
}
