package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/headrace-dev/headrace/scripts/load"
)

const (
	// pacedCallers at tokenGap make 10,000 tokens a second.
	pacedCallers = 100

	mockRow, bifrostRow, liteLLMRow, headraceRow = "The mock itself", "Bifrost core", "LiteLLM proxy", "Headrace"
)

// gatewayRow is one way to a server, with its measurements by name.
type gatewayRow struct {
	name   string
	server *chatServer
	stream func(ctx context.Context, model string) error
	taken  map[string][]float64
}

func (r *gatewayRow) note(name string, value float64) { r.taken[name] = append(r.taken[name], value) }
func (r *gatewayRow) median(name string) float64      { return median(r.taken[name]) }

func named(rows []*gatewayRow, name string) *gatewayRow {
	if i := slices.IndexFunc(rows, func(r *gatewayRow) bool { return r.name == name }); i >= 0 {
		return rows[i]
	}
	return nil
}

// modelGateway measures whole chat calls, and then streams. The mock and Bifrost are what the others are held against, so they always run.
func modelGateway(ctx context.Context, l *lab) error {
	mock := newChatMock()
	defer mock.Close()
	var calls, streams []*gatewayRow
	for _, c := range []struct {
		name  string
		start func() (*chatServer, error)
	}{
		{mockRow, func() (*chatServer, error) { return &chatServer{url: mock.URL, stop: func() {}}, nil }},
		{bifrostRow, func() (*chatServer, error) { return l.goGateway(ctx, "bifrost", mock.URL) }},
		{"A bare reverse proxy", func() (*chatServer, error) { return l.goGateway(ctx, "proxy", mock.URL) }},
		{liteLLMRow, func() (*chatServer, error) { return l.liteLLM(ctx, mock.URL) }},
		{headraceRow, func() (*chatServer, error) { return l.headraceGateway(ctx, mock.URL) }},
	} {
		if c.name != mockRow && c.name != bifrostRow && !l.wants(c.name) {
			continue
		}
		server, err := c.start()
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		defer server.stop()
		calls = append(calls, &gatewayRow{c.name, server, nil, map[string][]float64{}})
		if c.name == bifrostRow || c.name == headraceRow {
			streams = append(streams, &gatewayRow{c.name + ", server-sent events", server, server.streamByHTTP, map[string][]float64{}})
		}
		if c.name == headraceRow {
			streams = append(streams, &gatewayRow{c.name + ", gRPC", server, server.streamByGRPC, map[string][]float64{}})
		}
	}
	if err := l.compareCalls(ctx, calls); err != nil {
		return err
	}
	fmt.Println()
	return l.compareStreams(ctx, streams)
}

// drive measures once after a short warm-up, and returns the server's CPU time per call too.
func (l *lab) drive(ctx context.Context, r *gatewayRow, what string, callers int, once func() error) (result load.Result, cpuMicros float64, err error) {
	if _, err = load.Drive(min(callers, busyCallers), l.duration/10, once); err != nil {
		return result, 0, fmt.Errorf("%s: %w", r.name, err)
	}
	before, err := r.server.cpuMicros()
	if err != nil {
		return result, 0, err
	}
	if r.server.platform != nil && l.profiles != "" && callers > 1 {
		go l.profile(ctx, r.server.platform, what+" "+r.name)
		defer time.Sleep(time.Second) // The profile is being written.
	}
	if result, err = load.Drive(callers, l.duration, once); err != nil {
		return result, 0, fmt.Errorf("%s: %w", r.name, err)
	}
	after, err := r.server.cpuMicros()
	return result, (after - before) / float64(result.Runs), err
}

func (l *lab) compareCalls(ctx context.Context, rows []*gatewayRow) error {
	for range l.rounds {
		for _, r := range rows {
			once := func() error { return r.server.call(ctx) }
			alone, _, err := l.drive(ctx, r, "call", 1, once)
			if err != nil {
				return err
			}
			busy, cpu, err := l.drive(ctx, r, "call", busyCallers, once)
			if err != nil {
				return err
			}
			r.note("p50", alone.P50)
			r.note("rate", float64(busy.Runs)/busy.Seconds)
			r.note("cpu", cpu)
		}
	}
	mock, bifrost := rows[0], rows[1]
	printHeader("One chat call", "Added p50, 1 caller", fmt.Sprintf("Calls/s, %d callers", busyCallers), "Against Bifrost", "Its CPU per call")
	printRow(mock.name, "", fmt.Sprintf("%.0f", mock.median("rate")), "", "")
	for _, r := range rows[1:] {
		printRow(r.name, fmt.Sprintf("%.2f ms", r.median("p50")-mock.median("p50")), fmt.Sprintf("%.0f", r.median("rate")),
			fmt.Sprintf("%.2fx", r.median("rate")/bifrost.median("rate")), fmt.Sprintf("%.0f µs", r.median("cpu")))
	}
	if ours := named(rows, headraceRow); ours != nil {
		l.atLeast("Model gateway: calls/s against Bifrost core", ours.median("rate")/bifrost.median("rate"), 1, "x")
		if liteLLM := named(rows, liteLLMRow); liteLLM != nil {
			l.atLeast("Model gateway: calls/s against LiteLLM", ours.median("rate")/liteLLM.median("rate"), 30, "x")
		}
	}
	return nil
}

// compareStreams has tokens come as fast as they can, which shows the work on each, and at a model's pace, which adds a wake-up for each.
func (l *lab) compareStreams(ctx context.Context, rows []*gatewayRow) error {
	paces := []struct {
		model   string
		callers int
	}{{"burst", busyCallers}, {"paced", pacedCallers}}
	for range l.rounds {
		for _, pace := range paces {
			for _, r := range rows {
				_, cpu, err := l.drive(ctx, r, pace.model, pace.callers, func() error { return r.stream(ctx, "openai/"+pace.model) })
				if err != nil {
					return err
				}
				r.note(pace.model, cpu/mockTokens)
			}
		}
	}
	printHeader(fmt.Sprintf("CPU per token, %d to a stream", mockTokens), fmt.Sprintf("No pause, %d streams", busyCallers), "Against Bifrost",
		fmt.Sprintf("One every %v, %d streams", tokenGap, pacedCallers), "Against Bifrost")
	for _, r := range rows {
		cells := []string{r.name}
		for _, pace := range paces {
			cells = append(cells, fmt.Sprintf("%.1f µs", r.median(pace.model)), fmt.Sprintf("%.2f", r.median(pace.model)/rows[0].median(pace.model)))
		}
		printRow(cells...)
	}
	if ours := named(rows, headraceRow+", gRPC"); ours != nil {
		l.atMost("Model gateway: CPU per token against Bifrost core, no pause", ours.median("burst")/rows[0].median("burst"), 0.5, "x")
		l.atMost("Model gateway: CPU per token against Bifrost core, at a model's pace", ours.median("paced")/rows[0].median("paced"), 0.5, "x")
	}
	return nil
}
