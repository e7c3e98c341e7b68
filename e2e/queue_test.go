package e2e

import (
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

var oneModelStep = chain("ask", `{name: Ask, model: {}}`)

func TestAFullExecutorServesWorkspacesInTurn(t *testing.T) {
	t.Parallel()
	p := embedded.own(t, "--max-runs=1")
	a, b := p.workspace(t), p.workspace(t)
	b.connectModel(a.server.BaseURL)
	a.publish(oneModelStep)
	b.publish(oneModelStep)
	release := a.server.Hold(0)
	a.start("ask", "first")
	a.awaitModel(0)
	const each = 6
	for name, w := range map[string]*workspace{"a": a, "b": b} {
		for range each {
			inState(t, w.submit(&executorv1.StartRunRequest{Flow: "ask", InputJson: toJSON(t, name)}), executorv1.Run_QUEUED)
		}
	}
	release()
	a.awaitModel(2 * each)
	prompts := a.prompts()
	for i := 1; i < len(prompts); i++ {
		if prompts[i] == prompts[i-1] {
			t.Fatalf("a workspace had two turns in a row: %q", prompts)
		}
	}
}

func TestAQueuedRunGoesToAnExecutorWithRoom(t *testing.T) {
	t.Parallel()
	p := cluster.own(t, "--max-runs=1")
	w := p.workspace(t)
	conn, err := nats.Connect(p.nats.URL)
	check(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	check(t, err)
	taken := func(hints uint64) func() bool {
		return func() bool {
			queue, err := js.Consumer(w.ctx, "HEADRACE_DUE", "executors")
			return err == nil && queue.CachedInfo().AckFloor.Stream == hints
		}
	}
	eventually(w.ctx, t, "the work queue exists", taken(0))

	w.publish(oneModelStep)
	release := w.server.Hold(0)
	held := w.start("ask", "held")
	w.awaitModel(0)
	queued := w.submit(&executorv1.StartRunRequest{Flow: "ask", InputJson: `"queued"`})
	inState(t, queued, executorv1.Run_QUEUED)
	succeeded(t, w.ended(queued.GetId()), "QUEUED")
	eventually(w.ctx, t, "the hint has been taken", taken(1))
	release()
	succeeded(t, w.ended(held), "HELD")
}
