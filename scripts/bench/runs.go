package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/scripts/load"
)

const (
	busyCallers = 32
	warmUp      = time.Second
)

// workload is a flow, and the same thing as the peer knows it by name.
type workload struct {
	name, flow, input, want, mockURL string
	// faces are the ways in that it is measured through, beside gRPC and REST.
	faces []string
}

// chainOf returns a flow of count nodes between a start and an output. In node, # stands for the last digit of its position.
func chainOf(name string, count int, node string) string {
	flow := "name: " + name + "\nnodes:\n- {name: Start, start: {}}\n"
	for i := range count {
		flow += fmt.Sprintf("- {name: S%d, %s}\n", i, strings.ReplaceAll(node, "#", strconv.Itoa(i%10)))
	}
	return flow + "- {name: Done, output: {}}\n"
}

func chain10(ctx context.Context, l *lab) error { return l.compareWithDBOS(ctx, chain10Workload()) }

func chain10Workload() workload {
	text := strings.Repeat("x", 200)
	flow := chainOf("chain10", 10, `transform: {template: "{{ current_output }}#"}`)
	return workload{name: "chain10", flow: flow, input: strconv.Quote(text), want: strconv.Quote(text + "0123456789"), faces: []string{"flow-model", "mcp"}}
}

const mockReply = `{"ok":true}`

// newMock returns an HTTP server that answers at once.
func newMock() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, mockReply)
	}))
}

func calls10(ctx context.Context, l *lab) error {
	mock := newMock()
	defer mock.Close()
	flow := chainOf("calls10", 10, `http: {url: "`+mock.URL+`", json: {text: "{input}"}}`)
	return l.compareWithDBOS(ctx, workload{name: "calls10", flow: flow, input: strconv.Quote(strings.Repeat("x", 200)), want: mockReply, mockURL: mock.URL})
}

// contender measures a workload at one caller and at many.
type contender struct {
	name string
	// short names a peer in the headings.
	short   string
	measure func() (alone, busy load.Result, err error)

	latencies, rates []float64
}

func (l *lab) compareWithDBOS(ctx context.Context, w workload) error {
	binary, err := l.buildPeer(ctx, "dbos")
	if err != nil {
		return err
	}
	return l.compare(ctx, w, l.library(ctx, "DBOS", "DBOS Go, PostgreSQL, no API", binary,
		"-workload", w.name, "-mock-url", w.mockURL, "-warmup", warmUp.String(), "-duration", l.duration.String()))
}

func (l *lab) compare(ctx context.Context, w workload, peer *contender) error {
	contenders := []*contender{peer}
	ours := []*contender{
		l.headrace(ctx, w, onPostgres, "gRPC"), l.headrace(ctx, w, onPostgres, "REST"), l.headrace(ctx, w, split, "gRPC"), l.headrace(ctx, w, onSQLite, "gRPC"),
	}
	for _, face := range w.faces {
		ours = append(ours, l.headrace(ctx, w, onPostgres, face))
	}
	for _, c := range ours {
		if l.wants(c.name) {
			contenders = append(contenders, c)
		}
	}
	for range l.rounds {
		for _, c := range contenders {
			alone, busy, err := c.measure()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.latencies, c.rates = append(c.latencies, alone.P50), append(c.rates, float64(busy.Runs)/busy.Seconds)
		}
	}
	printHeader(w.name, "p50, 1 caller", "Against "+peer.short, fmt.Sprintf("Runs/s, %d callers", busyCallers), "Against "+peer.short)
	for _, c := range contenders {
		latency, rate := median(c.latencies), median(c.rates)
		printRow(c.name, fmt.Sprintf("%.2f ms", latency), fmt.Sprintf("%.2f", latency/median(peer.latencies)), fmt.Sprintf("%.0f", rate), fmt.Sprintf("%.1fx", rate/median(peer.rates)))
	}
	return nil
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
		if _, err = load.Drive(1, warmUp, once); err == nil {
			alone, err = load.Drive(1, l.duration, once)
		}
		if err == nil {
			_, err = load.Drive(busyCallers, warmUp, once)
		}
		if err == nil {
			go l.profile(ctx, p, w.name+" "+name)
			busy, err = load.Drive(busyCallers, l.duration, once)
		}
		if l.profiles != "" {
			time.Sleep(time.Second) // The profile is being written.
		}
		return alone, busy, err
	}}
}

func (p *platform) run(ctx context.Context, w workload) error {
	run, err := p.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: w.name, InputJson: w.input, Wait: true})
	if err == nil && run.GetOutputJson() != w.want {
		err = fmt.Errorf("a run was %v (%v) and gave %.300s, not %.300s", run.GetState(), run.GetError(), run.GetOutputJson(), w.want)
	}
	return err
}
