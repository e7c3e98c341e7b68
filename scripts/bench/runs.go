package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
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

func chain10(ctx context.Context, l *lab) error {
	field, err := l.compareWithDBOS(ctx, chain10Workload())
	if err == nil && field.whole() {
		l.atLeast("`chain10`: runs/s against DBOS Go", field.grpc.rate()/field.peers[0].rate(), 8, "x")
		l.atMost("`chain10`: p50 against DBOS Go", field.grpc.latency()/field.peers[0].latency(), 1.0/3, "x")
		l.atLeast("`chain10`: runs/s by REST against gRPC", field.rest.rate()/field.grpc.rate(), 0.75, "x")
	}
	return err
}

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
	field, err := l.compareWithDBOS(ctx, workload{name: "calls10", flow: flow, input: strconv.Quote(strings.Repeat("x", 200)), want: mockReply, mockURL: mock.URL})
	if err == nil && field.whole() {
		l.atLeast("`calls10`: runs/s against DBOS Go", field.grpc.rate()/field.peers[0].rate(), 2.5, "x")
	}
	return err
}

func (p *platform) run(ctx context.Context, w workload) error {
	run, err := p.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: w.name, InputJson: w.input, Wait: true})
	if err != nil {
		return err
	}
	return gave(run, w.want)
}
