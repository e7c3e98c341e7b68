package engine

import (
	"context"
	"errors"
	"time"

	"github.com/headrace-dev/headrace/internal/telemetry"
)

// Telemetry returns the process's, which may be nil.
func (s *Step) Telemetry() *telemetry.Telemetry { return s.run().engine.Telemetry }

// run is work, within a span. A step with a recorded end never gets a job, so a replay makes no span.
func (j *job) run(ctx context.Context) error {
	r := j.frame.run
	if r.engine.Telemetry == nil {
		return j.work(ctx)
	}
	r.mu.Lock()
	resumed := j.rec.started != 0
	r.mu.Unlock()
	ctx, step := r.engine.Telemetry.Step(ctx, j.rec.id, j.node.Name, j.node.Kind, resumed)
	err := j.work(ctx)
	r.mu.Lock()
	ended := j.rec.ended
	r.mu.Unlock()
	switch {
	case ended != nil:
		step.Ended(ended.GetState(), ended.GetFailure().GetError(), time.Duration(ended.GetElapsed())*time.Microsecond)
	case errors.Is(err, ErrSuspended):
		step.Suspended()
	default:
		step.Interrupted()
	}
	return err
}
