package engine

import (
	"context"
	"errors"
	"strconv"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Each calls do for count items, up to limit at once, each with a step of its own. An item that is suspended frees its
// place. The first error cancels the others. When Each returns nil, do has returned nil for every item in this very call.
func (s *Step) Each(count, limit int, do func(item *Step, index int) error) error {
	return s.Items(count, limit, do)(s.ctx)
}

// Items returns Each as a function that may be called again after ErrSuspended, and then calls do only for the items that have been woken.
func (s *Step) Items(count, limit int, do func(item *Step, index int) error) func(context.Context) error {
	c, all := &crew{run: s.run()}, &items{step: s, count: count, do: do}
	return func(ctx context.Context) error { return c.drive(ctx, limit, all) }
}

type items struct {
	step        *Step
	count, done int
	do          func(*Step, int) error
}

type item struct {
	*items
	rec   *record
	index int
}

func (it *items) next() (task, bool) {
	if it.done == it.count {
		return nil, false
	}
	next := &item{it, it.step.child(strconv.Itoa(it.done)), it.done}
	it.done++
	return next, it.done == it.count
}

func (it *items) finished(_ task, err error) error { return err }

func (it *item) record() *record { return it.rec }

func (it *item) run(ctx context.Context) (err error) {
	defer recoverInto(&err)
	return it.do(&Step{Node: it.step.Node, ctx: ctx, job: it.step.job, rec: it.rec}, it.index)
}

func (s *Step) child(name string) *record {
	s.run().mu.Lock()
	defer s.run().mu.Unlock()
	return s.rec.child(name)
}

// RunBody runs the loop's body for the item whose step s is. It reports false if nothing came back.
func (s *Step) RunBody(item value.Value, index int) (Result, bool, error) {
	outer := s.job.frame
	build := func() *frame {
		f := newFrame(outer.run, outer.scope, s.Node.Body, s.rec)
		f.outer, f.item, f.index, f.view = outer, item, index, s.job.seen.arrived
		return f
	}
	result, cameBack, err := s.runGraph(s.rec, build, func(f *frame) (Result, bool, error) {
		if returned := f.arrivals(f.graph.Returns); len(returned) > 0 {
			return Result{Value: joined(returned), Sources: gather(nil, returned), view: f.scope.viewOf(returned)}, true, nil
		}
		return Result{}, false, nil
	})
	if result.view != nil {
		s.job.see(result.view.value)
	}
	return result, cameBack, err
}

// RunFlow runs another flow within this step, and returns its output with the sources behind that.
func (s *Step) RunFlow(name string, child *flow.Flow, input value.Value, sessionID string) (Result, error) {
	rec := s.child(name)
	build := func() *frame {
		return newFrame(s.run(), &scope{flow: child, input: input, sessionID: sessionID, target: s.job.target, caller: s.job}, child.Graph, rec)
	}
	output, _, err := s.runGraph(rec, build, func(f *frame) (Result, bool, error) {
		if first := f.answer(); first != nil {
			return Result{Value: first.Value, Sources: first.behind, view: first.view}, true, nil
		}
		return Result{}, false, f.noOutput()
	})
	if output.view != nil {
		s.MaskInput(input, output.view.value, s.job.frame.outer == nil)
	}
	return output, err
}

func (s *Step) runGraph(rec *record, build func() *frame, conclude func(*frame) (Result, bool, error)) (result Result, has bool, err error) {
	r := s.run()
	r.mu.Lock()
	done := rec.done
	if done == nil && rec.frame == nil {
		s.job.begin()
		rec.frame = build()
		rec.frame.atMostOnce, rec.frame.exposure = s.AtMostOnce(), s.job.exposure
	}
	f := rec.frame
	r.mu.Unlock()
	if done != nil {
		result.Value, err = r.outcomeOf(done)
		result.Sources, result.view = r.fetchSources(done.GetSources()), r.viewAfter(done.GetMaskedInput(), nil)
		return result, done.GetValue() != nil, err
	}
	if err = f.drive(s.ctx); unwinding(s.ctx, err) {
		return result, false, err
	}
	if err == nil {
		result, has, err = conclude(f)
	}
	ended, err := s.ending(result.Value, has, err)
	if result.view == f.view {
		result.view = nil // The graph masked nothing.
	}
	ended.Sources, ended.MaskedInput = r.keepSources(result.Sources), r.keepView(result.view, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withdraw(rec)
	r.emit(rec, &journal.Event{Event: &journal.Event_Ended{Ended: ended}})
	return result, has, err
}

// FailureOf returns the failure or stop that a graph ended with, or nil if err is none, such as ErrSuspended.
func (s *Step) FailureOf(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok && !unwinding(s.ctx, err) {
		return failure
	}
	return nil
}
