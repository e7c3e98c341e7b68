package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/scripts/load"
)

const (
	floodCallers = 256
	// thinkTime is the quiet workspace's pause between its runs.
	thinkTime = 2 * time.Millisecond
	slowCall  = 500 * time.Millisecond
)

// newSlowMock returns an HTTP server that takes slowCall to answer, and a flow named slow that calls it.
func newSlowMock() (*httptest.Server, string) {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(slowCall)
		w.WriteHeader(http.StatusOK)
	}))
	return mock, chainOf("slow", 1, `http: {url: "`+mock.URL+`"}`)
}

// tenancy is one row: how a server is set up, and what floods it.
type tenancy struct {
	as      layout
	flags   []string
	limits  *registryv1.WorkspaceLimits
	request *executorv1.StartRunRequest
}

func tenants(ctx context.Context, l *lab) error {
	mock, slow := newSlowMock()
	defer mock.Close()
	quiet := chain10Workload()
	flows := quiet.flow + "---\n" + slow
	floods := []struct {
		name    string
		request *executorv1.StartRunRequest
	}{
		{"chain10, waited for", &executorv1.StartRunRequest{Flow: quiet.name, InputJson: quiet.input, Wait: true}},
		{"chain10, not waited for", &executorv1.StartRunRequest{Flow: quiet.name, InputJson: quiet.input}},
		{"a slow call, not waited for", &executorv1.StartRunRequest{Flow: "slow", InputJson: quiet.input}},
	}
	worst := 0.0
	printHeader("Settings", "Flood", "Quiet p50", "Flooded p50", "Quiet p99", "Flooded p99", "Ratio of p99", "Flood's runs/s", "Refused/s")
	for _, setup := range []struct {
		name string
		tenancy
	}{
		{"Default", tenancy{as: onPostgres}},
		{"With limits", tenancy{as: onPostgres, limits: &registryv1.WorkspaceLimits{RequestsPerSecond: 200, MaxRunningRuns: 20, MaxQueuedRuns: 200}}},
		{"Default, a process per service", tenancy{as: split}},
		{"Default, SQLite", tenancy{as: onSQLite}},
		{"`--no-pacing`", tenancy{as: onPostgres, flags: []string{"--no-pacing"}}},
	} {
		for _, flood := range floods {
			if !l.wants(setup.name + ": " + flood.name) {
				continue
			}
			setup.request = flood.request
			var columns [6][]float64
			for range l.rounds {
				figures, err := l.besideFlood(ctx, setup.tenancy, flows, quiet)
				if err != nil {
					return fmt.Errorf("%s, %s: %w", setup.name, flood.name, err)
				}
				for i, figure := range figures {
					columns[i] = append(columns[i], figure)
				}
			}
			cell := func(format string, i int) string { return fmt.Sprintf(format, median(columns[i])) }
			printRow(setup.name, flood.name, cell("%.2f ms", 0), cell("%.2f ms", 1), cell("%.2f ms", 2), cell("%.2f ms", 3),
				fmt.Sprintf("%.1fx", median(columns[3])/median(columns[2])), cell("%.0f", 4), cell("%.0f", 5))
			if setup.flags == nil {
				worst = max(worst, median(columns[3])/median(columns[2]))
			}
		}
	}
	l.atMost("A flooded workspace's p99 against its quiet one, worst row with pacing", worst, 3, "x")
	return nil
}

// besideFlood measures one workspace by itself and then beside another's flood. It returns the table's figures but for the ratio.
func (l *lab) besideFlood(ctx context.Context, t tenancy, flows string, quiet workload) (figures [6]float64, err error) {
	p, err := l.deploy(ctx, t.as, flows, t.flags...)
	if err != nil {
		return figures, err
	}
	defer p.stop()
	key, err := p.api.Workspaces.CreateWorkspace(ctx, &registryv1.CreateWorkspaceRequest{Name: "flood", Limits: t.limits})
	if err == nil {
		_, err = p.Client(key.GetSecret()).Definitions.Publish(ctx, &registryv1.PublishRequest{Sources: []*flowv1.Source{{Text: flows}}})
	}
	once := func() error { return p.run(ctx, quiet) }
	var alone, beside load.Result
	if err == nil {
		_, err = load.Drive(1, warmUp, once)
	}
	if err == nil {
		alone, err = load.DriveWithPauses(1, l.duration, thinkTime, once)
	}
	if err != nil {
		return figures, err
	}
	f, err := startFlood(ctx, p, key.GetSecret(), floodCallers, t.request, false)
	if err != nil {
		return figures, err
	}
	if _, err = load.DriveWithPauses(1, warmUp, thinkTime, once); err == nil {
		f.accepted.Store(0)
		f.refused.Store(0)
		go l.profile(ctx, p, "tenants "+t.request.GetFlow()+" "+strconv.FormatBool(t.request.GetWait()))
		beside, err = load.DriveWithPauses(1, l.duration, thinkTime, once)
	}
	figures = [6]float64{alone.P50, beside.P50, alone.P99, beside.P99, float64(f.accepted.Load()) / beside.Seconds, float64(f.refused.Load()) / beside.Seconds}
	return figures, errors.Join(err, f.stop())
}

// flood is callers who each make one request again and again, on a connection of their own.
type flood struct {
	accepted, refused atomic.Int64
	// stop returns the first failure that was no refusal with a delay.
	stop func() error
}

// startFlood has a refused caller try again at once, unless it is polite.
func startFlood(ctx context.Context, p *platform, key string, callers int, request *executorv1.StartRunRequest, polite bool) (*flood, error) {
	conn, err := rpc.Dial(p.Gateway.GRPCAddr)
	if err != nil {
		return nil, err
	}
	runs, f := executorv1.NewRunServiceClient(rpc.WithKey(conn, key)), &flood{}
	patience := rpc.Patience(func(*fault.Error, time.Duration) bool {
		f.refused.Add(1)
		return polite
	})
	ctx, fail := context.WithCancelCause(ctx)
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for ctx.Err() == nil {
				var run *executorv1.Run
				err := patience.Do(ctx, func() (err error) {
					run, err = runs.StartRun(ctx, request)
					return err
				})
				switch refusal, turnedAway := fault.AsTurnedAway(err); {
				case turnedAway && refusal.RetryAfter > 0:
				case err != nil:
					fail(err)
				case request.GetWait() && run.GetState() != executorv1.Run_SUCCEEDED:
					fail(fmt.Errorf("a run of the flood was %v (%v)", run.GetState(), run.GetError()))
				default:
					f.accepted.Add(1)
				}
			}
		})
	}
	f.stop = func() error {
		var failure error
		if ctx.Err() != nil {
			failure = context.Cause(ctx)
		}
		fail(nil)
		group.Wait()
		return errors.Join(failure, conn.Close())
	}
	return f, nil
}

// overload asks a server with small bounds for ever more than it can do, and watches its memory.
func overload(ctx context.Context, l *lab) error {
	const callersPerConnection = 500
	mock, slow := newSlowMock()
	defer mock.Close()
	p, err := l.deploy(ctx, onPostgres, slow, "--max-runs=200", "--max-watchers=500", "--max-calls=500", "--workspace-max-queued-runs=200")
	if err != nil {
		return err
	}
	defer p.stop()
	request := &executorv1.StartRunRequest{Flow: "slow", InputJson: strconv.Quote(strings.Repeat("x", 16<<10)), Wait: true}
	printHeader("Callers", "Runs/s", "Refused/s", "Most resident, first half", "Second half")
	for _, callers := range []int{500, 2000, 4000, 8000} {
		// Beyond its share of streams a connection's callers would wait in the client, and never meet the server's bounds.
		floods := make([]*flood, callers/callersPerConnection)
		for i := range floods {
			if floods[i], err = startFlood(ctx, p, p.key, callersPerConnection, request, true); err != nil {
				return err
			}
		}
		var peaks [2]float64
		for began := time.Now(); time.Since(began) < 2*l.duration && err == nil; time.Sleep(50 * time.Millisecond) {
			var resident float64
			half := min(1, time.Since(began)/l.duration)
			resident, err = p.residentMB()
			peaks[half] = max(peaks[half], resident)
		}
		var accepted, refused int64
		for _, f := range floods {
			accepted, refused = accepted+f.accepted.Load(), refused+f.refused.Load()
		}
		for _, f := range floods {
			err = errors.Join(err, f.stop())
		}
		if err != nil {
			return err
		}
		perSecond := func(count int64) string { return fmt.Sprintf("%.0f", float64(count)/(2*l.duration).Seconds()) }
		printRow(strconv.Itoa(callers), perSecond(accepted), perSecond(refused), fmt.Sprintf("%.0f MB", peaks[0]), fmt.Sprintf("%.0f MB", peaks[1]))
	}
	return nil
}
