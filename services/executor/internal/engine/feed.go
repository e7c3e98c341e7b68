package engine

import (
	"context"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Work is a part of a step that Feed runs.
type Work struct {
	// Name is that of its part of the step. It must be unique there, and the same on every replay.
	Name string
	// Do runs beside other work. Done follows if it returned nil, never beside another Done or a call of next.
	Do   func(s *Step) error
	Done func()
}

// Feed is Each for work that becomes ready as other work ends. next returns nil while there is none.
func (s *Step) Feed(limit int, next func() *Work) error {
	c := &crew{run: s.run()}
	return c.drive(s.ctx, limit, feed{s, next})
}

type feed struct {
	step *Step
	more func() *Work
}

type fedWork struct {
	*Work
	step *Step
}

func (f feed) next() (task, bool) {
	work := f.more()
	if work == nil {
		return nil, false
	}
	return &fedWork{work, f.step.Within(segment(work.Name))}, false
}

func (feed) finished(t task, err error) error {
	if err == nil {
		t.(*fedWork).Done()
	}
	return err
}

func (w *fedWork) record() *record { return w.step.rec }

func (w *fedWork) run(ctx context.Context) (err error) {
	defer recoverInto(&err)
	return w.Do(w.step.WithContext(ctx))
}

// Settle is Once for work whose failure is recorded too, until the node is retried.
func (s *Step) Settle(work func() (value.Value, error)) (value.Value, error) {
	v, err := s.Once(work)
	if err == nil || unwinding(s.ctx, err) {
		return v, err
	}
	ended, err := s.ending(nil, false, err)
	r := s.run()
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.rec.done == nil {
		s.job.begin()
		r.withdraw(s.rec)
		r.emit(s.rec, &journal.Event{Event: &journal.Event_Ended{Ended: ended}})
	}
	return nil, err
}
