package telemetry

import (
	"log/slog"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	prefix = "headrace_"
	// other stands for the values that a label has no room for.
	other = "other"
	// mostValues bounds each label whose values users choose.
	mostValues = 100
)

// metrics is every counter and histogram. No label names a workspace, a flow or a run.
type metrics struct {
	registry *prometheus.Registry

	calls, requests, refusals, spans                                 *prometheus.CounterVec
	runsStarted, runsEnded, takeovers, steps                         *prometheus.CounterVec
	modelCalls, tokens, cost, checks, findings, searches, executions *prometheus.CounterVec

	callSeconds, requestSeconds                                      *prometheus.HistogramVec
	runSeconds, queueSeconds, stepSeconds, commitSeconds, commitRuns *prometheus.HistogramVec
	modelSeconds, firstTokenSeconds, searchSeconds, executionSeconds *prometheus.HistogramVec

	models, findingTypes values
}

func newMetrics(service, version string) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: prefix + "build_info", Help: "1 for each Headrace process.", ConstLabels: prometheus.Labels{"process": service, "version": version},
	}, func() float64 { return 1 }))
	var (
		quick = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10}
		wide  = []float64{.001, .005, .025, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300}
		long  = []float64{.005, .025, .1, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 3600, 86400}
	)
	m.calls = m.counter("rpc_calls_total", "gRPC calls that ended.", "listener", "method", "code")
	m.callSeconds = m.histogram("rpc_duration_seconds", "How long gRPC calls took.", wide, "listener", "method")
	m.requests = m.counter("http_requests_total", "HTTP requests that the gateway answered.", "method", "route", "code")
	m.requestSeconds = m.histogram("http_request_duration_seconds", "How long HTTP requests took.", wide, "method", "route")
	m.refusals = m.counter("refusals_total", "Calls that were turned away for overload or a workspace's limit.", "listener", "reason")
	m.spans = m.counter("spans_exported_total", "Spans sent to the collector.", "outcome")

	m.runsStarted = m.counter("runs_started_total", "Runs that were accepted.")
	m.runsEnded = m.counter("runs_ended_total", "Runs that ended.", "state")
	m.runSeconds = m.histogram("run_duration_seconds", "Time from a run's start to its end, waits included.", long, "state")
	m.queueSeconds = m.histogram("run_queue_duration_seconds", "How long queued runs waited for their first executor.", wide)
	m.takeovers = m.counter("takeovers_total", "Runs that were resumed after their executor was lost.")
	m.steps = m.counter("steps_total", "Steps that ended.", "kind", "state")
	m.stepSeconds = m.histogram("step_duration_seconds", "Time from a step's start to its end, retries and waits included.", long, "kind")
	m.commitSeconds = m.histogram("commit_duration_seconds", "How long the journal's transactions took.", quick)
	m.commitRuns = m.histogram("commit_batch_runs", "How many runs shared a transaction.", prometheus.ExponentialBuckets(1, 2, 9))

	m.modelCalls = m.counter("model_calls_total", "Tries of calls to models.", "operation", "provider", "model", "outcome")
	m.tokens = m.counter("model_tokens_total", "Tokens that providers reported.", "provider", "model", "type")
	m.cost = m.counter("model_cost_dollars_total", "The cost of calls to models that have a price.", "provider", "model")
	m.modelSeconds = m.histogram("model_call_duration_seconds", "How long successful calls to models took.", wide, "operation", "provider", "model")
	m.firstTokenSeconds = m.histogram("model_first_token_seconds", "Time to the first text of a streamed answer.", wide, "provider", "model")

	m.checks = m.counter("guardrail_checks_total", "Checks against guardrail policies.", "outcome")
	m.findings = m.counter("guardrail_findings_total", "What guardrails found.", "check", "type", "action")
	m.searches = m.counter("searches_total", "Searches of knowledge bases.", "outcome")
	m.searchSeconds = m.histogram("search_duration_seconds", "How long searches took, with embedding and reranking.", quick)
	m.executions = m.counter("sandbox_executions_total", "Executions of code.", "outcome")
	m.executionSeconds = m.histogram("sandbox_execution_duration_seconds", "How long executions took, with the wait for a sandbox.", wide)
	return m
}

func (m *metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	m.registry.MustRegister(c)
	return c
}

func (m *metrics) histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, labels)
	m.registry.MustRegister(h)
	return h
}

// Metrics serves GET /metrics. The process must have been opened as Scraped.
func (t *Telemetry) Metrics() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(t.metrics.registry, promhttp.HandlerOpts{
		ErrorLog: slog.NewLogLogger(t.log.Handler(), slog.LevelWarn), ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 8,
	}))
	return mux
}

// values is the values that a label has taken.
type values struct {
	mu    sync.Mutex
	known map[string]bool
}

// label returns name if the label has had it before, or if it is worthy and there is room. Otherwise it returns other.
func (v *values) label(name string, worthy bool) string {
	name = clip(name, longestName)
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.known[name] {
		if !worthy || len(v.known) == mostValues {
			return other
		}
		if v.known == nil {
			v.known = map[string]bool{}
		}
		v.known[name] = true
	}
	return name
}
