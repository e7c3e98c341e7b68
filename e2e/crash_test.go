package e2e

import (
	"net/http"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestAKillRepeatsOnlyTheStepInFlight(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, withShortLease)
		w := p.workspace(t)
		w.publish(threeModelSteps)
		w.server.Hold(1)
		id := w.start("three", "x")
		w.awaitModel(1)
		p.crash(t)
		succeeded(t, w.ended(id), "C B A X")
		same(t, "prompts", w.prompts(), []string{"a x", "b A X", "b A X", "c B A X"})
	})
}

func TestAtMostOnceIsNotRepeatedAfterAKill(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, withShortLease)
		w := p.workspace(t)
		w.publish(chain("pay", `{name: Pay, http: {url: BASE/echo/pay, json: {}}, at_most_once: true}`))
		w.server.HoldHit(0)
		id := w.start("pay", "x")
		w.awaitHit(0)
		p.crash(t)
		failed(t, w.ended(id), "INTERRUPTED")
		same(t, "hits", w.server.Hits(), []string{"POST /echo/pay"})
	})
}

func TestWaitingRunsSurviveAKill(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, withShortLease)
		w := p.workspace(t)
		pause := func(name, duration string) string {
			return chain(name, `{name: Before, model: {}}`, `{name: Pause, wait: {duration: `+duration+`}}`, `{name: After, model: {prompt: "after {Before.response}"}}`)
		}
		w.publish(pause("short", "3s") + "---\n" + pause("long", "1h") + "---\n" + gatedFlow)
		gated, long, short := w.run("gated", "x"), w.run("long", "long"), w.run("short", "short")
		inState(t, long, executorv1.Run_WAITING)
		p.crash(t)

		succeeded(t, w.ended(short.GetId()), "AFTER SHORT")
		same(t, "prompts", w.prompts(), []string{"long", "short", "after SHORT"})
		still := w.settled(long.GetId())
		inState(t, still, executorv1.Run_WAITING)
		same(t, "wake time", still.GetWakeTime().AsTime(), long.GetWakeTime().AsTime())
		w.approve(pending(t, gated, 1)[0].GetId())
		succeeded(t, w.ended(gated.GetId()), "x")
	})
}

func TestAStepThatOutlastsTheLeaseIsCalledOnce(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.own(t, withShortLease).workspace(t, scripted.Entry{Text: "at last", Delay: 5 * shortLease})
		w.publish(chain("slow", `{name: Think, model: {}}`))
		succeeded(t, w.run("slow", "x"), "at last")
		same(t, "prompts", w.prompts(), []string{"x"})
	})
}

func TestSIGTERMRecordsTheStepInFlightAndHandsOver(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		// Under this lease, only a run that was released can go on.
		w := s.own(t, "--lease=1h").workspace(t)
		w.publish(threeModelSteps)
		release := w.server.Hold(1)
		id := w.start("three", "x")
		w.awaitModel(1)

		leaving := w.replica.Executor
		probe := func(path string) int {
			return fetch(w.ctx, t, http.MethodGet, "http://"+leaving.HTTPAddr+path, "").status
		}
		check(t, leaving.Terminate())
		eventually(w.ctx, t, "readiness fails", func() bool { return probe("/readyz") == http.StatusServiceUnavailable })
		same(t, "liveness", probe("/healthz"), http.StatusOK)
		release()
		check(t, leaving.Wait(w.ctx))

		if s == embedded {
			check(t, w.replica.Revive(w.ctx))
		}
		succeeded(t, w.via(1).ended(id), "C B A X")
		same(t, "prompts", w.prompts(), []string{"a x", "b A X", "c B A X"})
	})
}

func TestTheFifthTakeoverWithoutProgressFailsTheRun(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		const crashes = 5
		p := s.own(t, withShortLease)
		w := p.workspace(t)
		w.publish(oneModelStep)
		for i := range crashes {
			w.server.Hold(i)
		}
		id := w.start("ask", "x")
		for i := range crashes {
			w.awaitModel(i)
			p.crash(t)
		}
		failed(t, w.ended(id), "CRASH_LOOP", "5 executors")
		same(t, "calls", len(w.prompts()), crashes)
	})
}
