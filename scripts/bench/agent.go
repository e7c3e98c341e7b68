package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// newAgentMock returns a model that asks for one sum in each round, as often as its id says: rounds-3.
// It refuses a conversation that lacks the right result of the last one.
func newAgentMock() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, id, _ := bytes.Cut(body, []byte(`"rounds-`))
		id, _, _ = bytes.Cut(id, []byte(`"`))
		rounds, err := strconv.Atoi(string(id))
		done := bytes.Count(body, []byte(`"tool_call_id"`))
		if err != nil || done > 0 && !bytes.Contains(body, fmt.Appendf(nil, `"%d`, 7000+done-1)) {
			http.Error(w, "a wrong model or result", http.StatusBadRequest)
			return
		}
		said, finish := `{"role":"assistant","content":"`+mockAnswer+`"}`, "stop"
		if done < rounds {
			tool := "calculator"
			if bytes.Contains(body, []byte(langflowCalculator)) {
				tool = langflowCalculator
			}
			said, finish = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":"call_%d","type":"function",`+
				`"function":{"name":%q,"arguments":"{\"expression\":\"6999+%d\"}"}}]}`, done, tool, done+1), "tool_calls"
		}
		answerAsModel(w, body, said, finish)
	}))
}

// answerAsModel sends a message whole or as a stream, as the request asks.
func answerAsModel(w http.ResponseWriter, body []byte, said, finish string) {
	if bytes.Contains(body, []byte(`"stream":true`)) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, mockChunk+`{"index":0,"delta":`+said+`,"finish_reason":null}]}`+"\n\n"+strings.Replace(mockEnd, "stop", finish, 1))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, mockHead+`"object":"chat.completion","choices":[{"index":0,"message":`+said+`,"finish_reason":"`+finish+`"}],`+mockUsage)
}

var agentInput = strings.Repeat("x", 200)

func agentOf(rounds int, mockURL string) workload {
	name := fmt.Sprint("agent", rounds)
	flow := chainOf(name, 1, fmt.Sprintf("agent: {model: mock/rounds-%d, max_iterations: %[1]d, tools: [{calculator: {}}]}", rounds)) +
		fmt.Sprintf("---\n{kind: connection, name: mock, type: openai, base_url: %q}\n", mockURL+"/v1")
	return workload{name: name, flow: flow, input: strconv.Quote(agentInput), want: strconv.Quote(mockAnswer)}
}

func agent3(ctx context.Context, l *lab) error {
	mock := newAgentMock()
	defer mock.Close()
	peer := l.library(ctx, "LangGraph", "LangGraph, Python, PostgreSQL, no API", filepath.Join(testenv.Root(), ".cache/peers/langgraph/bin/python"),
		filepath.Join(testenv.Root(), "scripts/peers/langgraph/agent.py"), "-mock-url", mock.URL, "-model", "rounds-3", "-input", agentInput, "-want", mockAnswer,
		"-warmup", fmt.Sprint(warmUp.Seconds()), "-duration", fmt.Sprint(l.duration.Seconds()))
	langflow, stop, err := l.langflow(ctx, mock.Config.Handler)
	if err != nil {
		return fmt.Errorf("start Langflow: %w", err)
	}
	field, err := l.compare(ctx, agentOf(3, mock.URL), peer, langflow)
	if stop(); err != nil {
		return err
	}
	if field.whole() {
		l.atLeast("`agent3`: runs/s against LangGraph", field.grpc.rate()/peer.rate(), 10, "x")
		l.atLeast("`agent3`: runs/s against Langflow, both by REST", field.rest.rate()/langflow.rate(), 50, "x")
	}
	fmt.Println()
	printHeader("One agent, PostgreSQL", "Journal", "Each round", "Time, each round")
	for _, rounds := range []int{20, 200} {
		if err := l.longAgent(ctx, rounds, mock.URL); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) longAgent(ctx context.Context, rounds int, mockURL string) error {
	w := agentOf(rounds, mockURL)
	p, err := l.deploy(ctx, onPostgres, w.flow)
	if err != nil {
		return err
	}
	defer p.stop()
	var seconds []float64
	for range 2*l.rounds + 1 {
		began := time.Now()
		if err := p.run(ctx, w); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(began).Seconds()/float64(rounds))
	}
	database, err := pgx.Connect(ctx, p.databaseURL)
	if err != nil {
		return err
	}
	defer database.Close(ctx)
	var size int
	if err := database.QueryRow(ctx, `SELECT sum(length(events)) / count(DISTINCT run_id) FROM journal`).Scan(&size); err != nil {
		return err
	}
	printRow(fmt.Sprint(rounds, " rounds"), fmt.Sprint(size, " bytes"), fmt.Sprint(size/rounds, " bytes"), fmt.Sprintf("%.2f ms", median(seconds)*1e3))
	return nil
}
