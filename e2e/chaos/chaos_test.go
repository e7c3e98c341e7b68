package chaos

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// size is how much of everything one test does.
type size struct {
	runs, perSecond int
	// respite is the longest pause between two faults of a lane.
	respite time.Duration
	// limit ends the faults on a machine that is too slow for the runs.
	limit time.Duration
}

func TestRunsSurviveFaults(t *testing.T) {
	size := size{runs: 200, perSecond: 10, respite: 500 * time.Millisecond, limit: 4 * time.Minute}
	if *full {
		size.runs, size.perSecond, size.respite, size.limit = 10_000, 100, 6*time.Second, 20*time.Minute
	}
	s := &saboteur{stage: newStage(t, 500*time.Millisecond, "--lease="+lease.String())}
	l := &load{stage: s.stage, perSecond: size.perSecond, callPatience: 5 * time.Second}
	began, lanes := time.Now(), s.lanes()
	var struck map[string]int
	l.during(t.Context(), func() { struck = wreak(t, lanes, l, size) })
	took := time.Since(began)
	histories := l.verify(t, s.freezes)

	t.Logf("seed %d: %d runs in %.0f s", *seed, len(histories), took.Seconds())
	for _, h := range slices.Concat(lanes...) {
		if t.Logf("%4d × %s", struck[h.name], h.name); struck[h.name] == 0 {
			t.Errorf("%q never happened while runs were in flight", h.name)
		}
	}
	t.Logf("runs with: %s", tally(features(histories)))
	t.Logf("calls in flight that were repeated: %s", tally(repeats(histories)))
	t.Logf("calls that clients tried again: %s", tally(l.retries))
	if len(histories) < size.runs {
		t.Errorf("only %d of %d runs began within %v", len(histories), size.runs, size.limit)
	}
}

// wreak deals each lane's faults in shuffled rounds, until every lane has had a whole round and enough runs have begun.
// It returns how often each struck while runs were in flight.
func wreak(t *testing.T, lanes [][]harm, l *load, size size) map[string]int {
	var (
		group      sync.WaitGroup
		unfinished atomic.Int64
		mu         sync.Mutex
	)
	struck, deadline := map[string]int{}, time.Now().Add(size.limit)
	unfinished.Store(int64(len(lanes)))
	enough := func() bool {
		return unfinished.Load() == 0 && l.begun.Load() >= int64(size.runs) || t.Failed() || time.Now().After(deadline)
	}
	for n, lane := range lanes {
		random := rand.New(rand.NewPCG(^*seed, uint64(n)))
		group.Go(func() {
			for finished := sync.OnceFunc(func() { unfinished.Add(-1) }); ; finished() {
				for _, i := range random.Perm(len(lane)) {
					pause(t.Context(), time.Duration(random.Int64N(int64(size.respite))))
					for l.inFlight.Load() == 0 && !enough() {
						pause(t.Context(), 10*time.Millisecond)
					}
					if enough() {
						return
					}
					ctx, cancel := context.WithTimeout(t.Context(), recovery)
					err := lane[i].do(ctx, random, func() {
						mu.Lock()
						defer mu.Unlock()
						if l.inFlight.Load() > 0 {
							struck[lane[i].name]++
						}
					})
					if cancel(); err != nil {
						t.Errorf("%s: %v", lane[i].name, err)
					}
				}
			}
		})
	}
	group.Wait()
	return struck
}

// features counts the runs that met each thing that the test is about.
func features(histories []*history) map[string]int {
	counts := map[string]int{}
	for _, h := range histories {
		for name, has := range map[string]bool{
			"code": h.plan.code, "a timer": h.plan.timer, "an approval": h.plan.approval, "a repeated request": len(h.ids) > 1,
			"restarted text": slices.ContainsFunc(h.replayed, func(e *executorv1.Event) bool { return e.GetRestart() != nil }),
		} {
			if has {
				counts[name]++
			}
		}
	}
	return counts
}

func tally(counts map[string]int) (text string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf(", %s %d", name, counts[name])
	}
	if text == "" {
		return "none"
	}
	return text[2:]
}
