package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// unindexed ends the name of a query that has a target of its own, so that it hides no other.
const unindexed = ", without an index"

// calls asks through REST what the console's pages ask, and more. A page has up to 20 items.
func (s *storedLab) calls(ctx context.Context, size int) error {
	count, old := 10*s.lab.rounds+1, size*3/4
	deep, err := sqldb.All(ctx, s.db, sqldb.Column[string], s.numbered(old, old+4*count)+`SELECT copy FROM copies WHERE n % 4 = 0`)
	if err != nil {
		return err
	}
	const runs, run = "/v1/runs?page_size=20&", `"state"`
	session, at := fmt.Sprint("session_id=session", old/100), func(number int) string { return s.timeOf(number).UTC().Format(time.RFC3339) }
	for _, c := range []struct {
		name, path, item string
		want             int
	}{
		{"Get a run", "/v1/runs/" + deep[0], run, 1},
		{"List its steps", "/v1/runs/" + deep[0] + "/steps", `"node"`, 12},
		{"List runs", runs, run, 20},
		{"A deep page", runs + "page_token=" + base64.RawURLEncoding.EncodeToString([]byte(deep[0])), run, 20},
		{"Of a busy flow", runs + "flow=steady", run, 20},
		{"Of a flow that was busy once", runs + "flow=retired", run, 20},
		{"Of a rare flow", runs + "flow=rare", run, 20},
		{"That succeeded", runs + "state=SUCCEEDED", run, 20},
		{"That failed", runs + "state=FAILED", run, 20},
		{"That wait", runs + "state=WAITING", run, 20},
		{"In a rare state", runs + "state=CANCELLED", run, 20},
		{"Of a session", runs + session, run, 20},
		{"Of a trigger", runs + "trigger=nightly", run, 20},
		{"Of an hour long ago", runs + "since=" + at(old+450) + "&until=" + at(old), run, 20},
		{"Failures of a flow that has none", runs + "flow=steady&state=FAILED", run, 0},
		{"Failures of a trigger that has none", runs + "trigger=nightly&state=FAILED", run, 0},
		{"Successes of a flow that was busy once", runs + "flow=retired&state=SUCCEEDED", run, 20},
		{"Successes of a flow that has none" + unindexed, runs + "flow=broken&state=SUCCEEDED", run, 0},
		{"Of a session and a busy flow", runs + "flow=steady&" + session, run, 15},
		{"Of a session and a state", runs + "state=STOPPED&" + session, run, 0},
		{"Pending approvals", "/v1/approvals?page_size=20", run, 20},
		{"Usage by flow", "/v1/usage?since=2026-10-01&until=2026-12-31&group_by=flow", `"flow"`, 100},
		{"Audit events", "/v1/auditEvents?page_size=20", `"actor"`, 20},
		{"Audit events of a rare actor", "/v1/auditEvents?page_size=20&actor=rare", `"actor"`, 20},
		{"Audit events with a rare outcome", "/v1/auditEvents?page_size=20&outcome=PERMISSION_DENIED", `"actor"`, 0},
		{"Audit events of a rare method" + unindexed, "/v1/auditEvents?page_size=20&method=DeleteKey", `"actor"`, 0},
		{"Audit events of a rare resource" + unindexed, "/v1/auditEvents?page_size=20&resource=keys/none", `"actor"`, 0},
	} {
		err := s.time(c.name, count, func() error {
			var reply strings.Builder
			err := s.askREST(ctx, http.MethodGet, c.path, "", nil, &reply)
			if got := strings.Count(reply.String(), c.item); err == nil && (got != c.want || strings.Contains(reply.String(), `"message"`) && c.want == 0) {
				return fmt.Errorf("%d items in %.300s", got, reply.String())
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, step := range []timedStep{
		{"Read the metrics, with those of due runs", func() error { return s.scrape(ctx) }},
		{"Run chain10", func() error { return s.run(ctx, chain10Workload()) }},
		{"Run, approve, and sweep the run up again", func() error { return s.approveOne(ctx) }},
		{"Delete a run", func() error {
			_, err := s.api.Runs.DeleteRun(ctx, &executorv1.DeleteRunRequest{Id: deep[0]})
			deep = deep[1:]
			return err
		}},
	} {
		if err := s.time(step.name, count, step.do); err != nil {
			return err
		}
	}
	return nil
}

func (s *storedLab) approveOne(ctx context.Context) error {
	run, err := s.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: "ask", InputJson: `"x"`, Wait: true})
	for _, approval := range run.GetApprovals() {
		if err = s.askREST(ctx, http.MethodPost, "/v1/approvals/"+approval.GetId()+":approve", "application/json", strings.NewReader("{}"), io.Discard); err == nil {
			run, err = s.api.Runs.GetRun(ctx, &executorv1.GetRunRequest{Id: run.GetId(), Wait: true})
		}
	}
	if err == nil && run.GetState() != executorv1.Run_SUCCEEDED {
		return fmt.Errorf("the run is %s", run.GetState())
	}
	return err
}

func (s *storedLab) scrape(ctx context.Context) error {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.metrics+"/metrics", nil) // The address is sound.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && !strings.Contains(string(text), " 2001\n") {
		return fmt.Errorf("no metric counts the runs that wait:\n%s", text)
	}
	return err
}

// busyMilliseconds is the CPU time of the server and of its sessions in PostgreSQL, to the nanosecond. It needs Linux.
func (s *storedLab) busyMilliseconds(ctx context.Context) (total float64) {
	pids := []int{s.Executor.PID()}
	if s.config.DatabaseURL != "" {
		sessions, _ := sqldb.All(ctx, s.db, sqldb.Column[int], `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
		pids = append(pids, sessions...)
	}
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, thread := range threads {
			stat, _ := os.ReadFile(thread) // One that has ended counts for nothing.
			nanoseconds, _ := figure(string(stat), "")
			total += nanoseconds / 1e6
		}
	}
	return total
}
