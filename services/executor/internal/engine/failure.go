package engine

import (
	"context"
	"errors"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

const (
	// ReasonInterrupted is that of a call which at_most_once keeps from being made again.
	ReasonInterrupted = "INTERRUPTED"
	longestMessage    = 64 << 10
)

// Failure is why a step did not succeed. A kind may return one, or any fault.
type Failure struct {
	Reason, Message string
	// Node and Step say where it began. The engine fills them in.
	Node, Step string
	// Stop marks a stop, to which retries and on_error never apply.
	Stop bool
	// Intended marks a failure that is its node's purpose, so that node's own retries and on_error do not apply.
	Intended bool
	// Output is the run's, if this is a guardrail's stop and ends the run.
	Output string

	// unchecked says that Message may quote an answer that no guardrail has passed.
	unchecked bool
}

func (f *Failure) Error() string { return f.Message }

// failure turns what a step returned into a failure that began at the step, unless it began deeper.
func (r *Run) failure(ctx context.Context, err error, node, step string) *Failure {
	var f Failure
	if known, ok := errors.AsType[*Failure](err); ok {
		f = *known
	} else {
		public := fault.Public(ctx, r.engine.Log.With("run", r.spec.ID, "step", step), err)
		f = Failure{Reason: public.Reason, Message: public.Message}
	}
	if f.Step == "" {
		f.Node, f.Step = node, step
	} else {
		f.Intended = false
	}
	f.Message = fault.Clip(strings.ToValidUTF8(f.Message, "\uFFFD"), longestMessage)
	return &f
}

// unwinding reports whether err is no outcome of a step's own, and so must not be recorded as one.
func unwinding(ctx context.Context, err error) bool {
	return err != nil && (errors.Is(err, ErrSuspended) || ctx.Err() != nil)
}

func (f *Failure) stored() *journal.Failure {
	if f == nil {
		return nil
	}
	return &journal.Failure{
		Stop: f.Stop, Output: f.Output, Unchecked: f.unchecked,
		Error: &executorv1.Failure{Reason: f.Reason, Message: f.Message, Node: f.Node, Step: f.Step},
	}
}

func storedFailure(f *journal.Failure) *Failure {
	if f == nil {
		return nil
	}
	cause := f.GetError()
	return &Failure{
		Reason: cause.GetReason(), Message: cause.GetMessage(), Node: cause.GetNode(), Step: cause.GetStep(),
		Stop: f.GetStop(), Output: f.GetOutput(), unchecked: f.GetUnchecked(),
	}
}
