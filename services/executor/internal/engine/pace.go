package engine

import "context"

// stepsPerTurn is how many steps a run takes for each turn that it asks for. A call counts as that many.
const stepsPerTurn = 32

// pace comes before a step, so that the wait does not count against the step's timeout.
func (r *Run) pace(ctx context.Context) {
	if r.unpaced.Add(1) > stepsPerTurn {
		r.unpaced.Store(0)
		r.host.Pace(ctx)
	}
}
