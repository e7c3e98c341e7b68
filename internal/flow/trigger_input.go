package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// mostEventReferences bounds how many times larger than its event an input can be.
const mostEventReferences = 100

// TriggerInput makes a run's input of an event.
type TriggerInput struct{ compiled expr.Expr }

// CompileTriggerInput compiles a trigger's input. It is of use only if there are no problems.
func CompileTriggerInput(trigger *flowv1.Trigger) (TriggerInput, []expr.Problem) {
	if trigger.GetInput() == "" {
		return TriggerInput{&expr.Ref{Source: expr.Local, Key: "body"}}, nil
	}
	b := &eventBinder{keys: []string{"time"}}
	if trigger.GetWebhook() != nil {
		b.keys = []string{"body", "headers", "time"}
	} else if trigger.GetNats() != nil {
		b.keys = []string{"body", "headers", "subject", "time"}
	}
	written, _ := value.Parse([]byte(trigger.GetInput())) // Decoding wrote it.
	compiled, problems := expr.Structured(written, b)
	return TriggerInput{compiled}, problems
}

// Of returns the input for an event, which holds the keys that the input may refer to.
func (t TriggerInput) Of(ctx context.Context, event *value.Object, lim *limits.Limits) (value.Value, error) {
	return t.compiled.Eval(eventEnv{ctx, event, lim})
}

type eventBinder struct {
	keys  []string
	bound int
}

func (b *eventBinder) Knows(name string) bool { return slices.Contains(b.keys, name) }

func (b *eventBinder) Key(parts []string) (*expr.Ref, error) { return b.Variable(parts[0], parts[1:]) }

func (b *eventBinder) Variable(name string, path []string) (*expr.Ref, error) {
	if !b.Knows(name) {
		return nil, fmt.Errorf("no key %s; this trigger's input can read %s", fault.Quote(name), strings.Join(b.keys, ", "))
	}
	if b.bound++; b.bound > mostEventReferences {
		return nil, fmt.Errorf("a trigger's input may hold %d references; pass {body} on whole", mostEventReferences)
	}
	if name == "headers" && len(path) > 0 {
		path = []string{strings.ToLower(strings.Join(path, "."))}
	}
	return &expr.Ref{Source: expr.Local, Key: name, Path: path}, nil
}

type eventEnv struct {
	ctx    context.Context
	event  *value.Object
	limits *limits.Limits
}

func (e eventEnv) Context() context.Context { return e.ctx }

func (e eventEnv) Limits() *limits.Limits { return e.limits }

func (e eventEnv) Read(ref *expr.Ref) (value.Value, bool) { return e.event.Get(ref.Key) }
