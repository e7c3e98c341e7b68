// Package load drives a workload, in the same way for Headrace and for its peers.
package load

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Result is one measurement.
type Result struct {
	Runs    int     `json:"runs"`
	Seconds float64 `json:"seconds"`
	P50     float64 `json:"p50_ms"`
	P99     float64 `json:"p99_ms"`
}

// Drive has each caller call once in a loop until duration has passed or a call
// fails. Calls in flight at the end finish, and both they and their time count.
func Drive(callers int, duration time.Duration, once func() error) (Result, error) {
	return DriveWithPauses(callers, duration, 0, once)
}

// DriveWithPauses is Drive with a pause after each call, which is no part of its latency.
func DriveWithPauses(callers int, duration, pause time.Duration, once func() error) (Result, error) {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	latencies := make([][]time.Duration, callers)
	start := time.Now()
	var group sync.WaitGroup
	for i := range callers {
		group.Go(func() {
			for ctx.Err() == nil && time.Since(start) < duration {
				began := time.Now()
				if err := once(); err != nil {
					fail(err)
					return
				}
				latencies[i] = append(latencies[i], time.Since(began))
				time.Sleep(pause)
			}
		})
	}
	group.Wait()
	seconds := time.Since(start).Seconds()

	all := slices.Concat(latencies...)
	slices.Sort(all)
	return Result{Runs: len(all), Seconds: seconds, P50: percentile(all, 50), P99: percentile(all, 99)}, context.Cause(ctx)
}

// percentile returns the nearest-rank percentile in milliseconds, or 0 for no values.
func percentile(sorted []time.Duration, percent int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	rank := (len(sorted)*percent + 99) / 100
	return float64(sorted[rank-1]) / float64(time.Millisecond)
}
