package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// tasks runs four chains of five tasks. Each chain has its long task at another place, so batches would wait for one at every level.
func tasks(ctx context.Context, l *lab) error {
	const chains, length, short, long = 4, 5, 200 * time.Millisecond, 1200 * time.Millisecond
	asked := regexp.MustCompile(`Your task: take (\d+)`)
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		match := asked.FindSubmatch(body)
		if match == nil {
			http.Error(w, "no task", http.StatusBadRequest)
			return
		}
		milliseconds, _ := strconv.Atoi(string(match[1]))
		time.Sleep(time.Duration(milliseconds) * time.Millisecond)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, mockHead+`"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"done"},"finish_reason":"stop"}],`+mockUsage)
	}))
	defer mock.Close()
	var plan []string
	var critical time.Duration
	for chain := range chains {
		var path time.Duration
		needs := ""
		for i := range length {
			takes, id := short, fmt.Sprintf(`"c%d-%d"`, chain, i)
			if i == chain {
				takes = long
			}
			plan = append(plan, fmt.Sprintf(`{"id":%s,"description":"take %d","depends_on":[%s]}`, id, takes.Milliseconds(), needs))
			path, needs = path+takes, id
		}
		critical = max(critical, path)
	}
	flow := `name: tasks
nodes:
- {name: Start, start: {}}
- {name: Work, task_orchestrator: {task_graph: input, model: mock/worker}}
- {name: Summary, transform: {template: "{{ Work_response[:24] }}"}}
- {name: Done, output: {}}
` + fmt.Sprintf("---\n{kind: connection, name: mock, type: openai, base_url: %q}\n", mock.URL+"/v1")
	p, err := l.deploy(ctx, onPostgres, flow)
	if err != nil {
		return err
	}
	defer p.stop()
	var seconds []float64
	for range l.rounds {
		began := time.Now()
		if err := p.run(ctx, workload{name: "tasks", input: "[" + strings.Join(plan, ",") + "]", want: `"20 of 20 tasks succeeded"`}); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(began).Seconds())
	}
	printHeader("Plan, PostgreSQL", "Critical path", "Wall time", "Over")
	wall := median(seconds)
	printRow("20 tasks", fmt.Sprintf("%.2f s", critical.Seconds()), fmt.Sprintf("%.2f s", wall), fmt.Sprintf("%.1f%%", 100*(wall/critical.Seconds()-1)))
	return nil
}
