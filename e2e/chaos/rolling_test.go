package chaos

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// settling is a rollout's minReadySeconds: a caller tries a replica that was down again within about 2 s.
const settling = 4 * time.Second

// Every service rolls at the same time, one replica after the other, as in an upgrade of the chart.
func TestARollingRestartFailsNothingAndRepeatsNothing(t *testing.T) {
	s := newStage(t, 6*time.Second, "--drain-delay=200ms")
	l := &load{stage: s, perSecond: 10, callPatience: time.Minute}
	ctx, cancel := context.WithTimeout(t.Context(), 2*recovery)
	defer cancel()
	l.during(ctx, func() {
		for replica := range 2 {
			// Both model gateways then have answers that have only just begun.
			for range 6 {
				select {
				case <-s.outside.asked:
				case <-ctx.Done():
					t.Error("the model is not being asked")
					return
				}
			}
			var wave sync.WaitGroup
			for _, target := range services {
				wave.Go(func() {
					if err := restart(ctx, s.Of(target)[replica]); err != nil {
						t.Error(err)
					}
				})
			}
			wave.Wait()
			pause(ctx, settling)
		}
	})
	histories := l.verify(t, nil)
	t.Logf("%d runs; calls that clients tried again: %s", len(histories), tally(l.retries))
	if repeated := repeats(histories); len(repeated) > 0 {
		t.Errorf("calls were repeated: %s", tally(repeated))
	}
	if l.retries["WatchRun"] == 0 {
		t.Error("no watcher was told to resume")
	}
	for method, count := range l.retries {
		if method != "WatchRun" {
			t.Errorf("%d calls of %s failed, the last with %v", count, method, l.lastError[method])
		}
	}
}

// restart fails unless the process exits with 0.
func restart(ctx context.Context, p *deploy.Process) error {
	return errors.Join(p.Terminate(), p.Wait(ctx), p.Start(ctx))
}
