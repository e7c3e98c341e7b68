package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// scraped is a workspace in a deployment that a real Prometheus scrapes.
type scraped struct {
	*workspace
	prometheus string
}

type sample struct {
	Metric map[string]string
	Value  []any
}

func (w scraped) query(expression string) []sample {
	w.t.Helper()
	body := fetch(w.ctx, w.t, "GET", w.prometheus+"/api/v1/query?query="+url.QueryEscape(expression), "").expect(w.t, 200)
	return fromJSON[struct{ Data struct{ Result []sample } }](w.t, body).Data.Result
}

func (w scraped) await(expression string) (found []sample) {
	w.t.Helper()
	eventually(w.ctx, w.t, expression, func() bool {
		found = w.query(expression)
		return len(found) > 0
	})
	return found
}

var labelInText = regexp.MustCompile(`{{ ?(?:\$labels\.)?(\w+) ?}}`)

// shows checks that an expression has data, with each label that a text about it uses.
func (w scraped) shows(expression, text string) {
	w.t.Helper()
	labels := w.await(expression)[0].Metric
	for _, used := range labelInText.FindAllStringSubmatch(text, -1) {
		if labels[used[1]] == "" {
			w.t.Errorf("%s has no label %s", expression, used[1])
		}
	}
}

func chartFile(name string) string {
	return filepath.Join(testenv.Root(), "charts", "headrace", "files", name)
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func TestPrometheusAnswersEveryQueryOfTheDashboardAndTheAlerts(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "prometheus")
	testenv.Sandbox(t)
	p := cluster.ownWith(t, deploy.Config{Flags: usualFlags("--max-runs=1", "--model-tries=1", "--workspace-max-running-runs=3", "--workspace-max-queued-runs=2"), Metrics: true})
	var targets []string
	for _, process := range p.Processes {
		targets = append(targets, process.MetricsAddr)
		for _, probe := range []string{"/healthz", "/readyz"} {
			fetch(testContext(t), t, "GET", "http://"+process.MetricsAddr+probe, "").expect(t, 200)
		}
	}
	script := []scripted.Entry{{Text: "a"}, {Text: "b"}, {Text: "c"}, {Text: "d"}, {Status: 503}}
	w := scraped{p.workspace(t, script...), testenv.Prometheus(t, chartFile("alerts.yaml"), targets...)}
	w.giveEveryMetricAValue()

	for _, expression := range []string{
		`max(headrace_runs_due) == 0`, `max(headrace_runs_due_oldest_seconds) == 0`, `max(headrace_runs_running) == 0`,
		`sum(headrace_runs_started_total) == 9`,
		`sum(headrace_runs_ended_total{state="SUCCEEDED"}) == 6`, `sum(headrace_runs_ended_total{state="FAILED"}) == 2`,
		`sum(headrace_steps_total{kind="model", state="SUCCEEDED"}) == 4`,
		`headrace_model_calls_total{provider="openai", model="` + scripted.Model + `", outcome="ok"} == 4`,
		`headrace_guardrail_findings_total{check="pii", action="mask"} == 1`,
		`headrace_searches_total{outcome="ok"} == 1`, `headrace_sandbox_executions_total{outcome="CODE_ERROR"} == 1`,
		`headrace_refusals_total{listener="public", reason="QUEUE_FULL"} == 1`, `min(headrace_nats_connected) == 1`,
	} {
		w.await(expression)
	}
	same(t, "series that name a workspace's things", w.query(`{route=~".*`+private+`.*"} or {model=~".*`+private+`.*"}`), []sample{})

	variables := strings.NewReplacer("$namespace", "test", "$__rate_interval", "1m")
	for _, panel := range fromJSON[struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}](t, readText(t, chartFile("dashboard.json"))).Panels {
		for _, target := range panel.Targets {
			w.shows(variables.Replace(target.Expr), target.LegendFormat)
		}
	}

	var rules struct {
		Groups []struct {
			Rules []struct {
				Expr        string
				Annotations map[string]string
			}
		}
	}
	check(t, yaml.Unmarshal([]byte(readText(t, chartFile("alerts.yaml"))), &rules))
	// A healthy deployment fires no alert, so each is asked without its threshold.
	threshold := regexp.MustCompile(`(>|==) [\d.]+\s*$`)
	for _, rule := range rules.Groups[0].Rules {
		w.shows(strings.Replace(threshold.ReplaceAllString(rule.Expr, ""), " unless ", " and ", 1), fmt.Sprint(rule.Annotations))
	}

	manual := readText(t, filepath.Join(testenv.Root(), "docs", "observability.md"))
	for _, series := range w.query(`{__name__=~"headrace_.*", __name__!~".*_(bucket|sum)"}`) {
		if name := strings.TrimSuffix(series.Metric["__name__"], "_count"); !strings.Contains(manual, "`"+name+"`") {
			t.Fatalf("docs/observability.md lacks %s", name)
		}
	}

	for _, replica := range p.Replicas {
		replica.Executor.Kill()
	}
	w.await(`ALERTS{alertname="HeadraceBacklogUnknown"}`)
}

func (w scraped) giveEveryMetricAValue() {
	t := w.t
	w.publish(oneModelStep)
	releases := []func(){w.server.Hold(0), w.server.Hold(1)}
	ids := []string{w.via(0).start("ask", "one"), w.via(1).start("ask", "two")}
	w.awaitModel(1)
	ids = append(ids, w.start("ask", "due"), w.start("ask", "held by the limit"))
	refused(t, errorOf(w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "ask", InputJson: `"x"`})), codes.ResourceExhausted)
	w.await(`min(headrace_runs_due) == 1 and min(headrace_runs_held) == 1 and min(headrace_runs_running) == 2 and min(headrace_runs_due_oldest_seconds) > 0`)
	for _, release := range releases {
		release()
	}
	for _, id := range ids {
		inState(t, w.ended(id), executorv1.Run_SUCCEEDED)
	}
	w.stock()
	inState(t, w.try("tea for ada@example.com", `{name: G, guardrail: {policies: [pii]}}`, `{name: Find, retrieve: {knowledge_base: kb}}`), executorv1.Run_SUCCEEDED)
	failed(t, w.try("x", `{name: C, code: {source: "def main(): raise Exception()"}}`), "CODE_ERROR")
	inState(t, w.try("x", `{name: Call, http: {url: BASE/missing}}`), executorv1.Run_FAILED)
	pending(t, w.try("x", `{name: Ask, approval: {}}`), 1)
	w.await(`min(headrace_runs_waiting) == 1 and min(headrace_approvals_pending) == 1`)
	got := w.rest("POST", "/v1/chat/completions", `{"model": "openai/`+private+`", "messages": [{"role": "user", "content": "x"}]}`).status
	same(t, "the class of the status", got/100, 5)
	w.rest("GET", "/"+private, "").expect(t, 404)
}

func TestOneProcessOnSQLiteCountsItsQueue(t *testing.T) {
	t.Parallel()
	p := embedded.ownWith(t, deploy.Config{Flags: usualFlags("--max-runs=1"), Metrics: true})
	w := p.workspace(t)
	w.publish(oneModelStep)
	defer w.server.Hold(0)()
	w.start("ask", "running")
	w.start("ask", "due")
	metrics := fetch(w.ctx, t, "GET", "http://"+p.Processes[0].MetricsAddr+"/metrics", "").expect(t, 200)
	mentions(t, metrics, "\nheadrace_runs_due 1\n", "\nheadrace_runs_running 1\n", "\nheadrace_runs_started_total 2\n")
}
