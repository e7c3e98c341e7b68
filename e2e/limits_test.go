package e2e

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// limited is workspace with limits from its start.
func (p *platform) limited(t *testing.T, limits *registryv1.WorkspaceLimits) *workspace {
	t.Helper()
	w := p.defaultWorkspace(t)
	admin, err := w.Workspaces.CreateWorkspace(w.ctx, &registryv1.CreateWorkspaceRequest{Name: "w" + strings.ToLower(rand.Text()), Limits: limits})
	check(t, err)
	return w.withKey(admin.GetSecret())
}

func turnedAway(t *testing.T, err error, reason string, words ...string) {
	t.Helper()
	refused(t, err, codes.ResourceExhausted, words...)
	if f, ok := fault.AsTurnedAway(err); !ok || f.Reason != reason || f.RetryAfter <= 0 {
		t.Fatalf("got %+v, want %s with a delay", f, reason)
	}
}

func (w *workspace) cancel(id string) *executorv1.Run {
	w.t.Helper()
	run, err := w.Runs.CancelRun(w.ctx, &executorv1.CancelRunRequest{Id: id})
	check(w.t, err)
	return run
}

func TestRunningAndQueuedRunsAreLimitedAcrossReplicas(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.shared(t).limited(t, &registryv1.WorkspaceLimits{MaxRunningRuns: 2, MaxQueuedRuns: 3})
		w.connectModel(w.server.BaseURL)
		w.publish(oneModelStep)
		w.publish(chain("gate", `{name: Gate, approval: {message: "go?"}}`))
		for range 3 {
			pending(t, w.run("gate", "a waiting run holds no place"), 1)
		}

		first, second := w.server.Hold(0), w.server.Hold(1)
		request := func(i int) *executorv1.StartRunRequest {
			return &executorv1.StartRunRequest{Flow: "ask", InputJson: `"x"`, RequestId: strconv.Itoa(i)}
		}
		var runs [12]*executorv1.Run
		var errs [12]error
		var group sync.WaitGroup
		for i := range runs {
			group.Go(func() { runs[i], errs[i] = w.via(i).Runs.StartRun(w.ctx, request(i)) })
		}
		group.Wait()
		inEach := map[executorv1.Run_State][]string{}
		for i, run := range runs {
			if errs[i] != nil {
				turnedAway(t, errs[i], fault.ReasonQueueFull, "max_queued_runs")
				continue
			}
			inEach[run.GetState()] = append(inEach[run.GetState()], run.GetId())
			same(t, "the run of a repeated request", w.via(i+1).submit(request(i)).GetId(), run.GetId())
		}
		running, queued := inEach[executorv1.Run_RUNNING], inEach[executorv1.Run_QUEUED]
		if len(running) != 2 || len(queued) != 3 {
			t.Fatalf("got %v, want 2 running and 3 queued", inEach)
		}
		w.awaitModel(1)
		inState(t, w.cancel(queued[0]), executorv1.Run_CANCELLED)
		same(t, "model calls while both places are held", len(w.server.Requests()), 2)

		first()
		for _, id := range queued[1:] {
			succeeded(t, w.settled(id), "X")
		}
		second()
		for _, id := range running {
			succeeded(t, w.settled(id), "X")
		}
	})
}

func TestOneWorkspaceLeavesPlacesAndWorkersForAnother(t *testing.T) {
	t.Parallel()
	for flag, third := range map[string]executorv1.Run_State{
		"--max-runs=3": executorv1.Run_QUEUED, "--max-input-bytes=2200": executorv1.Run_QUEUED, "--workers=3": executorv1.Run_RUNNING,
	} {
		p := embedded.own(t, flag)
		greedy, other := p.workspace(t), p.workspace(t)
		greedy.publish(oneModelStep)
		other.publish(oneModelStep)
		var last *executorv1.Run
		var releases []func()
		for i := range 3 {
			releases = append(releases, greedy.server.Hold(i))
			last = greedy.submit(&executorv1.StartRunRequest{Flow: "ask", InputJson: toJSON(t, strings.Repeat("x", 1000))})
		}
		inState(t, last, third)
		greedy.awaitModel(1)
		succeeded(t, other.run("ask", "y"), "Y")
		same(t, "the greedy workspace's calls", len(greedy.server.Requests()), 2)
		for _, release := range releases {
			release()
		}
		inState(t, greedy.settled(last.GetId()), executorv1.Run_SUCCEEDED)
	}
}

func TestAQueuedRunIsCancelledWithoutAPlace(t *testing.T) {
	t.Parallel()
	w := embedded.own(t, "--max-runs=1").workspace(t)
	w.publish(oneModelStep)
	defer w.server.Hold(0)()
	w.start("ask", "held")
	inState(t, w.cancel(w.start("ask", "queued")), executorv1.Run_CANCELLED)
}

func TestTheRateHoldsOnEveryFace(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.shared(t).limited(t, &registryv1.WorkspaceLimits{RequestsPerSecond: 1})
		// Were a call counted twice, not even this one would pass.
		w.rest(http.MethodGet, "/v1/runs", "").expect(t, http.StatusOK)

		var err error
		eventually(w.ctx, t, "a gRPC call is refused", func() bool {
			_, err = w.Runs.ListRuns(w.ctx, &executorv1.ListRunsRequest{})
			return err != nil
		})
		turnedAway(t, err, fault.ReasonRateExceeded, "requests_per_second")
		for path, code := range map[string]string{"/v1/runs": fault.ReasonRateExceeded, "/v1/runs/none/events": fault.ReasonRateExceeded, "/v1/models": "rate_limit_exceeded"} {
			var answer reply
			eventually(w.ctx, t, path+" is refused", func() bool {
				answer = w.rest(http.MethodGet, path, "")
				return answer.status == http.StatusTooManyRequests
			})
			answer.expect(t, http.StatusTooManyRequests, code)
			same(t, "Retry-After", answer.header.Get("Retry-After"), "1")
		}

		// The CLI sits the delays out, and a repeated request needs no turn.
		w.shell().headrace("apply", writeFile(t, "echo.yaml", chain("echo"))).expect(t, 0)
		w.shell().headrace("files", "upload", writeFile(t, "note.txt", "text")).expect(t, 0)
		request := &executorv1.StartRunRequest{Flow: "echo", InputJson: `"x"`, RequestId: "once"}
		var run *executorv1.Run
		eventually(w.ctx, t, "a run is accepted", func() bool {
			run, err = w.Runs.StartRun(w.ctx, request)
			return err == nil
		})
		for range 5 {
			same(t, "the run of a repeated request", w.submit(request).GetId(), run.GetId())
		}
		other := &executorv1.StartRunRequest{Flow: "echo", InputJson: `"y"`, RequestId: "once"}
		request.ValidateOnly = true
		for _, noRepeat := range []*executorv1.StartRunRequest{other, request} {
			for range 20 {
				if _, err = w.Runs.StartRun(w.ctx, noRepeat); err != nil {
					break
				}
			}
			turnedAway(t, err, fault.ReasonRateExceeded)
		}
	})
}

func TestWatchersAreBoundedAndLeaveRoomForOtherCalls(t *testing.T) {
	t.Parallel()
	p := embedded.own(t, "--max-watchers=2")
	w, other := p.workspace(t), p.workspace(t)
	w.publish(oneModelStep)
	other.publish(oneModelStep)
	defer w.server.Hold(0)()
	id := w.start("ask", "held")
	watch, err := w.Runs.WatchRun(w.ctx, &executorv1.WatchRunRequest{Id: id})
	check(t, err)
	check(t, errorOf(watch.Recv()))

	turnedAway(t, errorOf(w.Runs.GetRun(w.ctx, &executorv1.GetRunRequest{Id: id, Wait: true})), fault.ReasonOverloaded, "--max-watchers")
	w.rest(http.MethodGet, "/v1/runs/"+id+"/events", "").expect(t, http.StatusTooManyRequests, fault.ReasonOverloaded)
	succeeded(t, other.run("ask", "y"), "Y")
	inState(t, w.cancel(id), executorv1.Run_CANCELLED)
}

func TestRequestBytesInFlightAreBounded(t *testing.T) {
	t.Parallel()
	w := embedded.own(t, "--max-request-bytes=100000", "--max-bytes-in-flight=200000").workspace(t)
	w.publish(oneModelStep)
	release := w.server.Hold(0)
	large := &executorv1.StartRunRequest{Flow: "ask", InputJson: toJSON(t, strings.Repeat("x", 95_000)), Wait: true}
	answered := make(chan error)
	go func() { answered <- errorOf(w.Runs.StartRun(w.ctx, large)) }()
	w.awaitModel(0)
	turnedAway(t, errorOf(w.Runs.StartRun(w.ctx, large)), fault.ReasonOverloaded, "--max-bytes-in-flight")
	succeeded(t, w.run("ask", "small"), "SMALL")
	release()
	check(t, <-answered)
	inState(t, w.submit(large), executorv1.Run_SUCCEEDED)
}

func TestAStepWaitsForAServiceThatIsOverloaded(t *testing.T) {
	t.Parallel()
	w := cluster.own(t, "--max-watchers=1").workspace(t)
	w.publish(chain("ask", `{name: Ask, model: {}, at_most_once: true}`))
	// There are two model gateways, so at least one of three calls is refused.
	release := []func(){w.server.Hold(0), w.server.Hold(1)}
	ids := []string{w.start("ask", "x"), w.start("ask", "x"), w.start("ask", "x")}
	w.awaitModel(0)
	for _, id := range ids {
		eventually(w.ctx, t, "the step has begun", func() bool { return w.steps(id)["Ask"] != nil })
	}
	release[0]()
	release[1]()
	for _, id := range ids {
		succeeded(t, w.settled(id), "X")
	}
	same(t, "model calls", len(w.server.Requests()), len(ids))
}
