package engine

import (
	"context"
	"errors"
)

// task is a node's step or one item of a list.
type task interface {
	record() *record
	run(ctx context.Context) error
}

// taskSource hands out tasks as they become ready.
type taskSource interface {
	// next returns a task or nil, and whether it is the only one that is ready.
	next() (t task, alone bool)
	// finished takes a task's end. Its error cancels the other tasks.
	finished(t task, err error) error
}

var errSiblingFailed = errors.New("another step failed")

// crew runs tasks side by side, sets aside those that are suspended, and takes them up again when they are woken.
type crew struct {
	run       *Run
	suspended int
	// woken is guarded by the run's lock, and signal says that it has grown.
	woken  []task
	signal chan struct{}
}

type finishedTask struct {
	task task
	err  error
}

// drive runs up to limit tasks at once until none runs. It returns the first failure, or ErrSuspended if some task is.
func (c *crew) drive(ctx context.Context, limit int, source taskSource) error {
	var (
		running  int
		failure  error
		finished chan finishedTask
		shared   context.Context
		cancel   context.CancelCauseFunc
	)
	if c.run.engine.Stage != nil {
		limit = 1
	}
	for {
		for failure == nil && running < limit {
			if failure = context.Cause(ctx); failure != nil {
				break
			}
			t, alone := c.next(source)
			if t == nil {
				break
			}
			// While a task runs inline nothing else is looked after, so nothing else may need it.
			if limit == 1 || alone && running == 0 && c.suspended == 0 {
				failure = c.settle(source, t, t.run(ctx))
				continue
			}
			if finished == nil {
				finished = make(chan finishedTask, 16)
				shared, cancel = context.WithCancelCause(ctx)
				defer cancel(nil)
			}
			running++
			go func(ctx context.Context, finished chan<- finishedTask) { finished <- finishedTask{t, t.run(ctx)} }(shared, finished)
		}
		switch {
		case running == 0 && failure == nil && c.suspended > 0:
			return ErrSuspended
		case running == 0:
			return failure
		case failure != nil:
			cancel(errSiblingFailed)
		}
		select {
		case f := <-finished:
			if running--; failure == nil {
				failure = c.settle(source, f.task, f.err)
			}
		case <-c.signal:
		}
	}
}

func (c *crew) next(source taskSource) (task, bool) {
	if c.suspended > 0 {
		if t := c.nextWoken(); t != nil {
			return t, false
		}
	}
	for {
		t, alone := source.next()
		if t == nil || c.take(t.record()) {
			return t, alone
		}
		c.setAside(t)
	}
}

func (c *crew) nextWoken() task {
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	if len(c.woken) == 0 {
		return nil
	}
	t := c.woken[0]
	c.woken, c.suspended = c.woken[1:], c.suspended-1
	t.record().parked, t.record().woken = false, false
	return t
}

// take reports false for a task that an earlier crew set aside and nothing has woken.
func (c *crew) take(rec *record) bool {
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	if rec.parked && !rec.woken {
		return false
	}
	rec.parked, rec.woken = false, false
	return true
}

func (c *crew) settle(source taskSource, t task, err error) error {
	if errors.Is(err, ErrSuspended) {
		c.setAside(t)
		return nil
	}
	return source.finished(t, err)
}

func (c *crew) setAside(t task) {
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	if c.suspended++; c.signal == nil {
		c.signal = make(chan struct{}, 1)
	}
	wake := func() {
		c.woken = append(c.woken, t)
		select {
		case c.signal <- struct{}{}:
		default:
		}
	}
	if rec := t.record(); rec.woken {
		wake()
	} else {
		rec.parked, rec.onWake = true, wake
	}
}
