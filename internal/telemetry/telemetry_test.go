package telemetry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/testenv/collector"
)

func open(t *testing.T, cfg Config, env map[string]string) *Telemetry {
	t.Helper()
	opened, err := Open(t.Context(), cfg, Process{Service: "test", Scraped: true, Getenv: func(name string) string { return env[name] }, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

func TestWhereSpansGo(t *testing.T) {
	const general, own, protocol = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_PROTOCOL"
	type env = map[string]string
	for _, c := range []struct {
		flag string
		env  env
		want string
	}{
		{"", nil, "<nil>"},
		{"http://c:4318", env{own: "http://d"}, "&{http://c:4318/v1/traces false}"},
		{" https://c/otlp/\n", nil, "&{https://c/otlp/v1/traces false}"},
		{"http://c/v1/traces", nil, "&{http://c/v1/traces false}"},
		{"http://c:4317", nil, "&{http://c:4317 true}"},
		{"", env{general: "https://c", protocol: "grpc"}, "&{https://c true}"},
		{"", env{general: "http://c", own: "http://d/spans"}, "&{http://d/spans false}"},
		{"http://c", env{"OTEL_SDK_DISABLED": "TRUE"}, "<nil>"},
		{"c:4317", nil, "--otlp-endpoint must look like"},
		{"http://me:hunter2@c", nil, "OTEL_EXPORTER_OTLP_HEADERS"},
		{"http://c", env{protocol: "http/json"}, "grpc or http/protobuf"},
	} {
		found, err := findDestination(c.flag, func(name string) string { return c.env[name] })
		got := fmt.Sprint(found)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q with %v: got %s, want %s", c.flag, c.env, got, c.want)
		}
	}
}

func TestAResumedStepThatOnlyWaitsAgainHasNoSpan(t *testing.T) {
	c := collector.New(t)
	tel := open(t, Config{OTLPEndpoint: c.GRPC}, map[string]string{"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"})
	_, step := tel.Step(t.Context(), "1", "new", "approval", false)
	step.Suspended()
	ctx, outer := tel.Step(t.Context(), "2", "idle", "loop", true)
	_, step = tel.Step(ctx, "2/0", "idle too", "approval", true)
	step.Suspended()
	outer.Suspended()
	ctx, outer = tel.Step(t.Context(), "3", "busy \xff", "loop", true)
	_, step = tel.Step(ctx, "3/0", "decided", "approval", true)
	step.Ended(executorv1.Step_SUCCEEDED, nil, 0)
	outer.Suspended()
	_ = tel.Close()
	var names []string
	for _, s := range c.Spans() {
		names = append(names, s.Name)
	}
	if got, want := strings.Join(names, ", "), "step new, step decided, step busy \uFFFD"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyASampledCallerIsRecorded(t *testing.T) {
	c := collector.New(t)
	tel := open(t, Config{OTLPEndpoint: c.HTTP}, nil)
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-"
	for _, header := range []string{parent + "00", "nonsense"} {
		req := httptest.NewRequestWithContext(t.Context(), "BREW", "/", nil)
		req.Header.Set("Traceparent", header)
		tel.Handler(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), req)
	}
	_ = tel.Close()
	if spans := c.Spans(); len(spans) != 1 || spans[0].Parent != "" || spans[0].Name != "_OTHER" {
		t.Errorf("got %v, want one new trace for the malformed header", spans)
	}
}

func TestAnErrorThatIsNoFaultIsNeverQuoted(t *testing.T) {
	c := collector.New(t)
	tel := open(t, Config{OTLPEndpoint: c.HTTP, TraceContent: true}, nil)
	_, call := tel.Tool(t.Context(), "t", nil)
	call.Ended("", false, errors.New("dial postgres://me:hunter2@db"))
	_ = tel.Close()
	if spans := c.Spans(); len(spans) != 1 || spans[0].Error != "INTERNAL" || c.Saw("hunter2") {
		t.Errorf("got %v", spans)
	}
}

func TestALongConversationKeepsItsEnd(t *testing.T) {
	var conversation []*modelv1.Message
	for i := range 100 {
		conversation = append(conversation, &modelv1.Message{Role: "user", Parts: []*modelv1.Part{{Content: &modelv1.Part_Text{Text: fmt.Sprint(i, strings.Repeat("é", 50_000))}}}})
	}
	got := messages("k", "", conversation...).Value.AsString()
	if !json.Valid([]byte(got)) || len(got) > 2*longestConversation || !strings.Contains(got, `"99é`) {
		t.Errorf("got %d bytes: %.100s", len(got), got)
	}
}

func TestALabelHasRoomForSoManyValues(t *testing.T) {
	var v values
	if v.label("never answered", false) != other {
		t.Error("a value that is not worthy took a place")
	}
	for i := range mostValues {
		v.label(fmt.Sprint(i), true)
	}
	if got := v.label("one more", true) + " " + v.label("7", false); got != "other 7" {
		t.Errorf("got %s", got)
	}
}

func TestABacklogThatCannotBeReadIsAbsent(t *testing.T) {
	tel := open(t, Config{}, nil)
	tel.WatchBacklog(func(context.Context) (Backlog, error) { return Backlog{}, errors.New("down") })
	reply := httptest.NewRecorder()
	tel.Metrics().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	if body := reply.Body.String(); reply.Code != http.StatusOK || strings.Contains(body, "headrace_runs_due") || !strings.Contains(body, "headrace_runs_started_total 0") {
		t.Errorf("got %d:\n%s", reply.Code, body)
	}
}

func TestLogsNameEachIDOnce(t *testing.T) {
	var out bytes.Buffer
	var off *Telemetry
	ctx, _ := off.Drive(auth.With(t.Context(), auth.Principal{Workspace: "w"}), Run{ID: "r"})
	log := slog.New(WithIDs(slog.NewTextHandler(&out, nil)))
	log.InfoContext(ctx, "m")
	log.With("run", "r").InfoContext(ctx, "m", "workspace", "w")
	if text := out.String(); strings.Count(text, "run=r") != 2 || strings.Count(text, "workspace=w") != 2 || strings.Contains(text, "trace_id") {
		t.Errorf("got:\n%s", text)
	}
}

func TestNothingIsAllocatedWhileTelemetryIsOff(t *testing.T) {
	var off *Telemetry
	ctx := t.Context()
	if allocations := testing.AllocsPerRun(10, func() {
		_, step := off.Step(ctx, "id", "node", "kind", false)
		_, call := off.Model(ctx, Chat, nil, "model")
		call.Asked(nil)
		call.Heard()
		call.Answered(nil)
		step.Ended(executorv1.Step_SUCCEEDED, nil, 0)
		Stint{}.Released(executorv1.Run_SUCCEEDED, nil)
		off.Committed(1, 0)
		TraceParent(ctx)
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
