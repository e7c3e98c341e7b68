package engine

import (
	"context"

	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// What a run holds in memory for each event, for each step or wait that is open, and for each byte of JSON.
const (
	bytesPerEvent = 400
	bytesPerOpen  = 1200
	bytesPerJSON  = 3
)

// Rest readies a run that only waits to be kept for Resume. Its journal holds committed events, the last of which
// gave the run up. Rest reports false unless the run knows exactly those before that one.
func (r *Run) Rest(committed int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count+1 != committed || len(r.pending) > 0 || len(r.streams) > 0 || r.interrupted.Load() {
		return false
	}
	r.apply(&r.root, &journal.Event{Event: &journal.Event_Run{Run: &journal.RunChanged{Released: true}}})
	r.cleanups = nil
	return true
}

// Resume is Load for a run that rests, and whose journal nobody has added to since.
func (r *Run) Resume(ctx context.Context, halt context.CancelCauseFunc, host Host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.host, r.alive, r.halt = host, ctx, halt
	r.ctx, r.abort = context.WithCancelCause(ctx)
}

// Weight estimates the bytes that the run holds, given those of its input as JSON.
func (r *Run) Weight(inputBytes int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return int(r.count)*bytesPerEvent + r.root.open*bytesPerOpen + (inputBytes+int(r.jsonBytes.Load()))*bytesPerJSON
}

// Resuming makes a kind whose work outlives a suspension. begin is called once for an attempt, and the kind that it
// returns each time that the step is woken. After a crash or a long wait, begin is called again.
func Resuming(begin func(*Step) (Kind, error)) Kind {
	return func(s *Step) (_ Result, err error) {
		if s.job.resume == nil {
			if s.job.resume, err = begin(s); err != nil {
				return Result{}, err
			}
		}
		return s.job.resume(s)
	}
}
