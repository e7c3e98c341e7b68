package e2e

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

func TestLosingAllOfNATSLosesNoRun(t *testing.T) {
	t.Parallel()
	// With room for one run on each executor, most are in the work queue when it is lost.
	p := cluster.own(t, "--max-runs=1")
	w := p.workspace(t)
	w.publish(chain("call", `{name: Call, http: {url: "BASE/echo/{input}"}}`, `{name: Done, transform: {value: "{input}"}}`) + "---\n" + gatedFlow)
	gated := w.run("gated", "x")
	wipe := func() { check(t, p.nats.Wipe()) }
	// NATS is replaced by an empty server, then stays down, and then comes back empty.
	for round, lose := range []func(){wipe, p.nats.Stop, wipe} {
		const runs = 6
		first := round * runs
		holds := []func(){w.server.HoldHit(first), w.server.HoldHit(first + 1)}
		var ids []string
		for i := range runs {
			ids = append(ids, w.via(i).start("call", i))
		}
		w.awaitHit(first + 1)
		lose()
		release(holds)
		for i, id := range ids {
			succeeded(t, w.via(i+1).ended(id), i)
		}
		same(t, "calls", len(w.server.Hits()), first+runs)
		if round == 1 {
			w.via(1).approve(pending(t, gated, 1)[0].GetId())
			succeeded(t, w.ended(gated.GetId()), "x")
		}
	}
}

func TestAPostgreSQLRestartLosesNoRun(t *testing.T) {
	t.Parallel()
	database := testenv.Postgres(t)
	w := cluster.ownWith(t, deploy.Config{DatabaseURL: database.NewDatabase(t), Flags: usualFlags()}).workspace(t)
	w.publish(gatedFlow)
	gated := w.run("gated", "x")
	f := launchFleet(w, 40)
	check(t, database.Restart())
	release(f.releases)

	// A call that meets a dead connection may fail, but only in the way that tells a client to try again.
	persist := func(call func() error) {
		eventually(w.ctx, t, "the database is back", func() bool {
			err := call()
			if status.Code(err) == codes.Unavailable {
				return false
			}
			check(t, err)
			return true
		})
	}
	for i, id := range f.ids {
		var run *executorv1.Run
		persist(func() (err error) {
			run, err = w.via(i).Runs.GetRun(w.ctx, &executorv1.GetRunRequest{Id: id, Wait: true})
			return err
		})
		succeeded(t, run, i)
	}
	f.audit(func(int) int { return 2 })
	persist(func() error {
		return errorOf(w.Approvals.Approve(w.ctx, &executorv1.DecideRequest{Id: pending(t, gated, 1)[0].GetId()}))
	})
	succeeded(t, w.ended(gated.GetId()), "x")
}
