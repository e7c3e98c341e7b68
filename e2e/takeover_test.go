package e2e

import (
	"fmt"
	"testing"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

const runsInFlight = 500

// fleet is many runs of three HTTP calls each, all held in their second. The replicas take turns to start them.
type fleet struct {
	*workspace
	ids []string
	// slow gets the second calls. It holds the first that come, and as many again, which are repeats.
	slow     *scripted.Server
	releases []func()
}

func launchFleet(w *workspace, size int) *fleet {
	f := &fleet{workspace: w, slow: scripted.New(w.t)}
	for n := range 2 * size {
		f.releases = append(f.releases, f.slow.HoldHit(n))
	}
	w.publish(chain("order",
		`{name: Reserve, http: {url: "BASE/echo/reserve/{input}"}}`,
		`{name: Charge, http: {url: "`+f.slow.URL+`/echo/charge/{input}"}}`,
		`{name: Ship, http: {url: "BASE/echo/ship/{input}"}}`,
		`{name: Done, transform: {value: "{input}"}}`))
	for i := range size {
		f.ids = append(f.ids, w.via(i).start("order", i))
	}
	f.awaitCharges(size)
	return f
}

func (f *fleet) awaitCharges(count int) {
	f.t.Helper()
	check(f.t, errorOf(f.slow.AwaitHit(f.ctx, count-1)))
}

// awaitTakeover returns when the first replica's runs have all been taken over, and logs how long that took.
func (f *fleet) awaitTakeover(since time.Time) {
	f.t.Helper()
	orphans := len(f.ids) / len(f.platform.Replicas)
	f.awaitCharges(len(f.ids) + 1)
	first := time.Since(since)
	f.awaitCharges(len(f.ids) + orphans)
	f.t.Logf("takeover of %d runs: the first after %.1f s, the last after %.1f s", orphans, first.Seconds(), time.Since(since).Seconds())
}

func release(holds []func()) {
	for _, release := range holds {
		release()
	}
}

// finish lets every call be answered, and requires every run to succeed.
func (f *fleet) finish() {
	f.t.Helper()
	release(f.releases)
	for i, id := range f.ids {
		succeeded(f.t, f.via(1).settled(id), i)
	}
}

// audit requires that no recorded call was repeated, and that run i made its second call once, or up to most(i) times under one key.
func (f *fleet) audit(most func(i int) int) {
	f.t.Helper()
	keys, targets := map[string][]string{}, map[string]string{}
	for _, hit := range append(f.server.HitRequests(), f.slow.HitRequests()...) {
		key := hit.Header.Get("Idempotency-Key")
		if other, used := targets[key]; key == "" || used && other != hit.Target {
			f.t.Fatalf("%s has the idempotency key %q, as has %q", hit.Target, key, other)
		}
		keys[hit.Target], targets[key] = append(keys[hit.Target], key), hit.Target
	}
	same(f.t, "different idempotency keys", len(targets), 3*len(f.ids))
	for i := range f.ids {
		for call, limit := range map[string]int{"reserve": 1, "charge": most(i), "ship": 1} {
			if made := keys[fmt.Sprintf("/echo/%s/%d", call, i)]; len(made) < 1 || len(made) > limit {
				f.t.Fatalf("run %d made the call %s with the keys %q; want 1 to %d calls", i, call, made, limit)
			}
		}
	}
}

// twiceOnTheFirstReplica allows a repeat only to the runs that lost their executor.
func (f *fleet) twiceOnTheFirstReplica(i int) int {
	if f.platform.replica(i) == f.platform.replica(0) {
		return 2
	}
	return 1
}

// This test and the next keep the default lease, so that the time that they log is the one that operators get.
func TestKillingAnExecutorLosesNoRun(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		f := launchFleet(s.own(t, "--workers=1000").workspace(t), runsInFlight)
		killed := time.Now()
		f.replica.Executor.Kill()
		if s == embedded {
			check(t, f.replica.Revive(f.ctx))
		}
		f.awaitTakeover(killed)
		f.finish()
		f.audit(f.twiceOnTheFirstReplica)
	})
}

func TestAThawedExecutorRepeatsNothing(t *testing.T) {
	t.Parallel()
	p := cluster.own(t, "--workers=1000")
	f := launchFleet(p.workspace(t), runsInFlight)
	frozen := time.Now()
	check(t, f.replica.Executor.Freeze())
	f.awaitTakeover(frozen)

	// It wakes to the answers that it was waiting for, while the new owner still waits for its own.
	release(f.releases[:runsInFlight])
	check(t, f.replica.Executor.Thaw())
	f.publish(chain("echo"))
	succeeded(t, f.ended(f.submit(&executorv1.StartRunRequest{Flow: "echo", InputJson: `"back"`}).GetId()), "back")
	f.finish()
	p.drain(t)
	f.audit(f.twiceOnTheFirstReplica)
}
