package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// telemetryCost measures the server's CPU time for a chain10 run and for a chat call, as more of telemetry is switched on.
func telemetryCost(ctx context.Context, l *lab) error {
	models, collector := newChatMock(), newMock()
	defer models.Close()
	defer collector.Close()
	text := strings.Repeat("x", 200)
	w := workload{name: "chain10", input: strconv.Quote(text), want: strconv.Quote(text + "0123456789")}
	documents := chainOf(w.name, 10, `transform: {template: "{{ current_output }}#"}`) +
		"---\n{kind: connection, name: openai, type: openai, base_url: " + strconv.Quote(models.URL+"/v1") + "}"
	var rows []*gatewayRow
	for _, setup := range [][]string{
		{"Off"},
		{"Metrics", "--metrics-addr=127.0.0.1:0"},
		{"Metrics and every trace", "--metrics-addr=127.0.0.1:0", "--otlp-endpoint=" + collector.URL},
	} {
		p, err := l.deploy(ctx, onPostgres, documents, setup[1:]...)
		if err != nil {
			return err
		}
		defer p.stop()
		server := &chatServer{url: "http://" + p.Gateway.HTTPAddr, key: p.key, pid: p.Executor.PID(), platform: p}
		rows = append(rows, &gatewayRow{name: setup[0], server: server, taken: map[string][]float64{}})
	}
	for range l.rounds {
		for _, r := range rows {
			for what, once := range map[string]func() error{
				"run":  func() error { return r.server.platform.run(ctx, w) },
				"call": func() error { return r.server.call(ctx) },
			} {
				_, cpu, err := l.drive(ctx, r, what, busyCallers, once)
				if err != nil {
					return err
				}
				r.note(what, cpu)
			}
		}
	}
	printHeader("Telemetry", "CPU per chain10 run", "CPU per chat call")
	for _, r := range rows {
		printRow(r.name, fmt.Sprintf("%.0f µs", r.median("run")), fmt.Sprintf("%.0f µs", r.median("call")))
	}
	return nil
}
