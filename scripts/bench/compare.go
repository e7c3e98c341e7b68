package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/headrace-dev/headrace/scripts/load"
)

// contender measures a workload at one caller and at many.
type contender struct {
	name string
	// short names a peer in the headings.
	short   string
	measure func() (alone, busy load.Result, err error)

	latencies, rates []float64
}

func (c *contender) latency() float64 { return median(c.latencies) }
func (c *contender) rate() float64    { return median(c.rates) }

// field is the contenders of one workload that targets speak of. The first peer is the one that the table's ratios refer to.
type field struct {
	peers             []*contender
	grpc, rest, split *contender
}

// whole says that -rows left none of ours out.
func (f field) whole() bool {
	return f.grpc.rates != nil && f.rest.rates != nil && f.split.rates != nil
}

func (l *lab) compareWithDBOS(ctx context.Context, w workload) (field, error) {
	binary, err := l.buildPeer(ctx, "dbos")
	if err != nil {
		return field{}, err
	}
	return l.compare(ctx, w, l.library(ctx, "DBOS", "DBOS Go, PostgreSQL, no API", binary,
		"-workload", w.name, "-mock-url", w.mockURL, "-warmup", warmUp.String(), "-duration", l.duration.String()))
}

func (l *lab) compare(ctx context.Context, w workload, peers ...*contender) (field, error) {
	f := field{peers, l.headrace(ctx, w, onPostgres, "gRPC"), l.headrace(ctx, w, onPostgres, "REST"), l.headrace(ctx, w, split, "gRPC")}
	ours := []*contender{f.grpc, f.rest, f.split, l.headrace(ctx, w, onSQLite, "gRPC")}
	for _, face := range w.faces {
		ours = append(ours, l.headrace(ctx, w, onPostgres, face))
	}
	contenders := slices.Concat(peers, slices.DeleteFunc(ours, func(c *contender) bool { return !l.wants(c.name) }))
	for range l.rounds {
		for _, c := range contenders {
			alone, busy, err := c.measure()
			if err != nil {
				return f, fmt.Errorf("%s: %w", c.name, err)
			}
			c.latencies, c.rates = append(c.latencies, alone.P50), append(c.rates, float64(busy.Runs)/busy.Seconds)
		}
	}
	peer := peers[0]
	printHeader(w.name, "p50, 1 caller", "Against "+peer.short, fmt.Sprintf("Runs/s, %d callers", busyCallers), "Against "+peer.short)
	for _, c := range contenders {
		printRow(c.name, fmt.Sprintf("%.2f ms", c.latency()), fmt.Sprintf("%.2f", c.latency()/peer.latency()), significant(c.rate()), significant(c.rate()/peer.rate())+"x")
	}
	if f.whole() {
		l.atLeast("`"+w.name+"`: a process per service against one process", f.split.rate()/f.grpc.rate(), 0.5, "x")
	}
	return f, nil
}

// library is a peer that drives itself on a database of its own, and prints its result.
func (l *lab) library(ctx context.Context, short, name, program string, args ...string) *contender {
	return &contender{name: name, short: short, measure: func() (alone, busy load.Result, err error) {
		database, err := l.postgres.CreateDatabase(ctx)
		once := func(callers int, into *load.Result) {
			if err != nil {
				return
			}
			peer := exec.CommandContext(ctx, program, slices.Concat(args, []string{"-database-url", database, "-callers", strconv.Itoa(callers)})...)
			peer.Stderr = os.Stderr
			var printed []byte
			if printed, err = peer.Output(); err == nil {
				err = json.Unmarshal(printed, into)
			}
		}
		once(1, &alone)
		once(busyCallers, &busy)
		return alone, busy, err
	}}
}

func (l *lab) headrace(ctx context.Context, w workload, as layout, through string) *contender {
	name := fmt.Sprintf("Headrace, %s, %s", through, as)
	return &contender{name: name, measure: func() (alone, busy load.Result, err error) {
		p, err := l.deploy(ctx, as, w.flow)
		if err != nil {
			return alone, busy, err
		}
		defer p.stop()
		once := func() error { return p.run(ctx, w) }
		if call, ok := httpCallOf(w, through); ok {
			client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: busyCallers}}
			once = func() error { return p.runByHTTP(ctx, client, call) }
		}
		if l.profiles != "" {
			defer time.Sleep(time.Second) // The profile is being written.
		}
		return l.aloneAndBusy(once, func() { go l.profile(ctx, p, w.name+" "+name) })
	}}
}

// aloneAndBusy measures at one caller and at many, each after a warm-up.
func (l *lab) aloneAndBusy(once func() error, beforeBusy func()) (alone, busy load.Result, err error) {
	if _, err = load.Drive(1, warmUp, once); err == nil {
		alone, err = load.Drive(1, l.duration, once)
	}
	if err == nil {
		_, err = load.Drive(busyCallers, warmUp, once)
	}
	if err == nil {
		beforeBusy()
		busy, err = load.Drive(busyCallers, l.duration, once)
	}
	return alone, busy, err
}
