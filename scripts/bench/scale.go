package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

const waitingRuns = 100_000

// times calls once count times, from many callers.
func times(count int, once func() error) error {
	var callers errgroup.Group
	var started atomic.Int64
	for range busyCallers {
		callers.Go(func() (err error) {
			for err == nil && started.Add(1) <= int64(count) {
				err = once()
			}
			return err
		})
	}
	return callers.Wait()
}

func waiting(ctx context.Context, l *lab) error {
	printHeader(fmt.Sprint(waitingRuns, " runs that wait for an approval"), "Goroutines, idle", "With the runs", "Resident, idle", "With the runs", "Approval to end")
	for _, as := range []layout{onPostgres, onSQLite} {
		if err := l.waitingOn(ctx, as); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) waitingOn(ctx context.Context, as layout) error {
	p, err := l.deploy(ctx, as, chainOf("ask", 1, "approval: {expires_after: 7d}"))
	if err != nil {
		return err
	}
	defer p.stop()
	idleGoroutines, idleMB, err := p.atRest(ctx)
	if err != nil {
		return err
	}
	var last atomic.Pointer[executorv1.Run]
	err = times(waitingRuns, func() error {
		run, err := p.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: "ask", InputJson: `"` + strings.Repeat("x", 200) + `"`, Wait: true})
		if last.Store(run); err == nil && len(run.GetApprovals()) != 1 {
			err = fmt.Errorf("a run does not wait: %v", run)
		}
		return err
	})
	if err != nil {
		return err
	}
	goroutines, megabytes, err := p.atRest(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	if _, err := p.api.Approvals.Approve(ctx, &executorv1.DecideRequest{Id: last.Load().GetApprovals()[0].GetId()}); err != nil {
		return err
	}
	if run, err := p.api.Runs.GetRun(ctx, &executorv1.GetRunRequest{Id: last.Load().GetId(), Wait: true}); run.GetState() != executorv1.Run_SUCCEEDED {
		return fmt.Errorf("an approved run is %v: %w", run.GetState(), err)
	}
	printRow(string(as), fmt.Sprint(idleGoroutines), fmt.Sprint(goroutines), fmt.Sprintf("%.0f MB", idleMB), fmt.Sprintf("%.0f MB", megabytes), milliseconds(time.Since(began).Seconds()))
	l.atMost(fmt.Sprint("Idle server, ", as), idleMB, 80, " MB")
	l.atMost(fmt.Sprint("100,000 waiting runs: more memory, ", as), megabytes-idleMB, 20, " MB")
	l.atMost(fmt.Sprint("100,000 waiting runs: goroutines for each, ", as), (goroutines-idleGoroutines)/waitingRuns, 0.001, "")
	return nil
}

// atRest measures the executor after it has been left alone for a while.
func (p *platform) atRest(ctx context.Context) (goroutines, megabytes float64, err error) {
	time.Sleep(12 * time.Second)
	if megabytes, err = p.residentMB(); err != nil {
		return 0, 0, err
	}
	goroutines, err = goroutinesOf(ctx, p.Executor)
	return goroutines, megabytes, err
}

func milliseconds(seconds float64) string { return fmt.Sprintf("%.1f ms", seconds*1e3) }
