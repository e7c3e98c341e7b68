// Package rehearsal runs tests of flows on the real engine and kinds, in memory, with the outside taken from the test.
package rehearsal

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"path"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/cite"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/bundles"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
)

// runID is that of every rehearsed run, so that what derives from it stays the same.
const runID = "test"

// Rehearser runs tests in the workspace of their contexts.
type Rehearser struct {
	// Deps returns a new set of the real ones.
	Deps    func() *kinds.Deps
	Bundles *bundles.Cache
	Limits  limits.Limits
	Log     *slog.Logger
}

// Connect compiles a file's first flow through the registry, so that its connections can be opened.
func (r *Rehearser) Connect(ctx context.Context, source *flowv1.Source, secrets map[string]string) (*flow.Unit, error) {
	bundle, err := r.Bundles.Inline(ctx, source, secrets)
	if err != nil {
		return nil, err
	}
	return bundle.Unit, nil
}

// Session is what the turns of one case share.
type Session struct {
	*Rehearser
	flow *flow.Flow
	id   string
	live bool
	// workspace keeps its memory apart from that of other cases.
	workspace string
	variables variables
	// Bases holds the knowledge bases that have been filled, which the caller deletes afterwards.
	Bases map[string]bool
}

// Begin starts a case. Under live, an effect without a stand-in is made.
func (r *Rehearser) Begin(unit *flow.Unit, c *flowtest.Case, live bool) *Session {
	s := &Session{Rehearser: r, flow: unit.Flow, id: c.Session, live: live, workspace: "test-" + rand.Text(), Bases: map[string]bool{}}
	s.variables = variables{{unit.Flow.Name, c.Session}: c.Variables.Clone()}
	for name := range c.Knowledge {
		s.Bases[name] = true
	}
	return s
}

// Play runs the case's next turn.
func (s *Session) Play(ctx context.Context, turn *flowtest.Turn) (*flowtest.Outcome, error) {
	input, err := kinds.Admit(s.flow, turn.Input)
	if err != nil {
		return refused(err), nil
	}
	return s.take(turn, recordedIn(turn)).play(ctx, input)
}

func (t *take) play(ctx context.Context, input value.Value) (*flowtest.Outcome, error) {
	deps := t.deps()
	files, err := t.attach(ctx, deps.Files)
	if err != nil {
		return nil, err
	}
	eng := &engine.Engine{Kinds: kinds.Table(deps), Limits: t.Limits, Sessions: t.variables, Workers: fair.NewSlots(1), Log: t.Log, Stage: t}
	for name, kind := range eng.Kinds {
		eng.Kinds[name] = t.standingIn(kind)
	}
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	t.run = eng.Load(ctx, halt, host{t}, engine.Spec{ID: runID, Workspace: t.workspace, SessionID: t.id, Flow: t.flow, Input: input, Files: files}, nil)
	defer t.run.CleanUp()
	t.run.Begin()
	ended, err := t.run.Drive()
	if err != nil {
		return nil, err
	}
	var cited cite.Numbering
	cited.Adopt(ended.Sources, "")
	o := &t.outcome
	o.State, o.Outputs, o.Sources, o.Error = strings.ToLower(ended.State.String()), ended.Outputs, cited.List, ended.Error
	o.Usage = engine.AddUsage(o.Usage, ended.Usage)
	events, _ := t.run.Take()
	t.noteEnds(events)
	return o, nil
}

// attach returns run.files.
func (t *take) attach(ctx context.Context, store kinds.Files) ([]value.Value, error) {
	files := make([]value.Value, len(t.turn.Files))
	for i, file := range t.turn.Files {
		if files[i] = file.Reference; file.Reference != nil {
			continue
		}
		content, err := file.Open()
		if err != nil {
			return nil, err
		}
		saved, err := store.SaveFile(ctx, path.Base(file.Name), "", content)
		if err := cmp.Or(err, content.Close()); err != nil {
			return nil, err
		}
		files[i] = kinds.FileValue(saved)
	}
	return files, nil
}

// refused is the outcome for an input that starts no run, which a test may well expect.
func refused(err error) *flowtest.Outcome {
	o := &flowtest.Outcome{State: "failed"}
	o.Error = failureOf(fault.Reason(err), err.Error())
	return o
}
