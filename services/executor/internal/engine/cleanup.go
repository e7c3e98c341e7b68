package engine

import (
	"context"
	"sync"
	"time"
)

// cleanupTime bounds all of a run's cleanups together.
const cleanupTime = 5 * time.Second

// AtEnd has work done when the run ends, however it ends. The work is not recorded, so it is lost if
// the run waits or changes executors first: what it frees must also expire by itself.
func (s *Step) AtEnd(work func(context.Context)) {
	r := s.run()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, work)
}

// CleanUp does what steps have left for the run's end.
func (r *Run) CleanUp() {
	r.mu.Lock()
	cleanups := r.cleanups
	r.cleanups = nil
	r.mu.Unlock()
	if len(cleanups) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(r.alive, cleanupTime)
	defer cancel()
	var group sync.WaitGroup
	for _, work := range cleanups {
		group.Go(func() { work(ctx) })
	}
	group.Wait()
}
