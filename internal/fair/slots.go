package fair

import (
	"context"
	"errors"
	"sync"
)

// ErrStopped ends a wait whose stop channel has closed.
var ErrStopped = errors.New("the wait was stopped")

// waiters is goroutines that wait for their workspace's turn. Its lock is its owner's too.
type waiters struct {
	mu    sync.Mutex
	queue Queue[chan struct{}]
}

// wait is called with the lock held, and releases it. It returns nil if, and only if, it was let through.
func (w *waiters) wait(ctx context.Context, workspace string, stop <-chan struct{}) (err error) {
	through := make(chan struct{})
	ticket := w.queue.Push(workspace, through)
	w.mu.Unlock()
	select {
	case <-through:
		return nil
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-stop:
		err = ErrStopped
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.queue.Remove(ticket) {
		return nil
	}
	return err
}

// letThrough ends the next wait, if there is one. The caller holds the lock.
func (w *waiters) letThrough(may func(workspace string) bool) bool {
	through, ok := w.queue.Pop(may)
	if ok {
		close(through)
	}
	return ok
}

// Slots is Shares that can be waited for.
type Slots struct {
	waiters
	shares *Shares
}

// NewSlots returns count free slots.
func NewSlots(count int) *Slots { return &Slots{shares: NewShares(count)} }

// Acquire takes a slot, or waits for one until ctx ends or stop, which may be nil, closes.
func (s *Slots) Acquire(ctx context.Context, workspace string, stop <-chan struct{}) error {
	s.mu.Lock()
	if s.take(workspace) {
		s.mu.Unlock()
		return nil
	}
	return s.wait(ctx, workspace, stop)
}

func (s *Slots) take(workspace string) bool { return s.shares.Take(workspace, 1) }

// Release returns a slot that Acquire gave.
func (s *Slots) Release(workspace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shares.Give(workspace, 1)
	for more := s.queue.Len() > 0; more; {
		more = s.letThrough(s.take)
	}
}

// Used is how many slots are taken.
func (s *Slots) Used() int { return s.shares.Used() }
