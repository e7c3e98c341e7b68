package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

const timeoutStep = "~timeout"

// attempts tries the node until it succeeds or may not be retried. Its error is unwinding or a *Failure.
func (j *job) attempts(ctx context.Context) (Result, error) {
	r, spec := j.frame.run, j.node.Spec
	for {
		s := &Step{Node: j.node, ctx: ctx, job: j, rec: j.rec}
		if j.resume == nil {
			j.seen.now = j.seen.arrived
		}
		failures := 0
		if spec.GetMaxRetries() > 0 {
			r.mu.Lock()
			failures = j.rec.failures
			r.mu.Unlock()
		}
		if interval := spec.GetRetryInterval().AsDuration(); failures > 0 && interval > 0 {
			if _, err := s.await("~retry"+strconv.Itoa(failures), &journal.WaitStarted{Until: after(interval), Pause: true}); err != nil {
				return Result{}, err
			}
		}
		result, err := j.timed(s, failures+1)
		if !errors.Is(err, ErrSuspended) || ctx.Err() != nil {
			j.resume = nil
		}
		if err == nil || unwinding(ctx, err) {
			return result, err
		}
		failure := r.failure(ctx, err, j.node.Name, j.rec.id)
		failure.unchecked = failure.unchecked || j.mayQuoteAnswer(failure)
		if failure.Stop || failure.Intended || failure.Reason == ReasonInterrupted || failures >= int(spec.GetMaxRetries()) {
			return Result{}, failure
		}
		r.mu.Lock()
		j.begin()
		r.withdraw(j.rec)
		r.emit(j.rec, &journal.Event{Event: &journal.Event_AttemptFailed{AttemptFailed: &journal.AttemptFailed{Failure: failure.stored()}}})
		r.mu.Unlock()
	}
}

// timed makes one attempt within the node's timeout. The deadline is recorded only if the attempt is suspended.
func (j *job) timed(s *Step, attempt int) (Result, error) {
	timeout := j.node.Spec.GetTimeout().AsDuration()
	if timeout <= 0 {
		return j.attempt(s)
	}
	r, name, deadline := j.frame.run, timeoutStep+strconv.Itoa(attempt), after(timeout)
	late := &Failure{Reason: "TIMEOUT", Message: fmt.Sprintf("%s took longer than its timeout of %s", j.node, timeout)}
	r.mu.Lock()
	recorded := j.rec.child(name).wait
	expired := recorded != nil && recorded.ended != nil
	r.mu.Unlock()
	if recorded != nil {
		deadline = recorded.started.GetUntil()
	}
	if expired || deadline <= time.Now().UnixMicro() {
		return Result{}, late
	}
	outer := s.ctx
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithDeadline(outer, time.UnixMicro(deadline))
	defer cancel()
	result, err := j.attempt(s)
	switch {
	case err == nil || outer.Err() != nil:
	case s.ctx.Err() != nil:
		err = late
	case errors.Is(err, ErrSuspended):
		if _, waiting := s.await(name, &journal.WaitStarted{Until: deadline}); waiting == nil {
			err = late
		}
	}
	return result, err
}

func (j *job) attempt(s *Step) (result Result, err error) {
	defer recoverInto(&err)
	if err := j.readSession(s.ctx); err != nil {
		return result, err
	}
	if result, err = j.frame.run.engine.Kinds[j.node.Kind](s); err != nil {
		return result, err
	}
	if !result.passed || len(j.arrivals) > 1 {
		err = s.CheckSize(result.Value)
	}
	return result, err
}

// recoverInto keeps a fault in one kind from ending the process and all its runs.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
