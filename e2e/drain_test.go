package e2e

import (
	"net/http"
	"testing"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// awaitStopping sends SIGTERM, and returns when readiness fails.
func (w *workspace) awaitStopping(process *deploy.Process) {
	w.t.Helper()
	check(w.t, process.Terminate())
	eventually(w.ctx, w.t, "readiness fails", func() bool { return w.probe(process, "/readyz").status == http.StatusServiceUnavailable })
}

func TestStoppingSendsWatchersOnAndAnswersThoseWhoWait(t *testing.T) {
	t.Parallel()
	p := cluster.own(t, "--drain-timeout=1h")
	for _, leaving := range []*deploy.Process{p.replica(0).Gateway, p.replica(0).Executor} {
		w := p.workspace(t)
		w.publish(threeModelSteps)
		release := w.server.Hold(1)
		answered := make(chan *executorv1.Run, 1)
		go func() {
			run, err := w.Runs.StartRun(w.ctx, &executorv1.StartRunRequest{Flow: "three", InputJson: `"x"`, Wait: true})
			if answered <- run; err != nil {
				t.Errorf("while %s stopped: %v", leaving.Name, err)
			}
		}()
		w.awaitModel(1)
		events, err := w.Runs.WatchRun(w.ctx, &executorv1.WatchRunRequest{Id: w.listRuns()[0].GetId()})
		check(t, err)
		check(t, errorOf(events.Recv()))

		check(t, leaving.Terminate())
		for err == nil {
			_, err = events.Recv()
		}
		refused(t, err, codes.Unavailable, "SERVER_STOPPING")
		release()
		succeeded(t, <-answered, "C B A X")
		same(t, "prompts", w.prompts(), []string{"a x", "b A X", "c B A X"})
		check(t, leaving.Wait(w.ctx))
		check(t, w.replica.Revive(w.ctx))
	}
}

func TestAServerTakesCallsDuringTheDrainDelay(t *testing.T) {
	t.Parallel()
	w := embedded.own(t, "--drain-delay=1h").workspace(t)
	w.awaitStopping(w.replica.Executor)
	w.publish(oneModelStep)
	succeeded(t, w.run("ask", "x"), "X")
	same(t, "REST", w.rest("GET", "/v1/runs", "").status, http.StatusOK)
}

func TestACallThatOutlastsTheDrainTimeoutIsMadeAgain(t *testing.T) {
	t.Parallel()
	p := cluster.own(t, "--drain-timeout=100ms")
	w, models := p.workspace(t), p.Of("model-gateway")[0]
	w.publish(oneModelStep)
	w.server.Hold(0)
	id := w.start("ask", "x")
	w.awaitModel(0)
	check(t, models.Terminate())
	check(t, models.Wait(w.ctx))
	check(t, models.Start(w.ctx))
	succeeded(t, w.ended(id), "X")
	same(t, "prompts", w.prompts(), []string{"x", "x"})
}

func TestAStepThatWaitsOutAnOutageDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	p := cluster.own(t, "--drain-timeout=1h", "--lease=1h")
	w, models := p.workspace(t), p.Of("model-gateway")[0]
	id, proceed := w.poise(`model: {prompt: x}`)
	models.Kill()
	proceed()
	check(t, w.replica.Executor.Terminate())
	check(t, w.replica.Executor.Wait(w.ctx))
	check(t, models.Start(w.ctx))
	succeeded(t, w.via(1).ended(id), "X")
}
