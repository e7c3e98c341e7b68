package engine_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

var graphs = flag.Int("graphs", 150, "how many random graphs the property tests make")

func randomWorld(compiled *flow.Flow, timing uint64) *world {
	return &world{
		flow: compiled, input: "x", random: rand.New(rand.NewPCG(timing, 2)), rests: timing%4 >= 2,
		answer: func(prompt string, times int) (string, error) {
			if strings.HasPrefix(prompt, "broken") || strings.HasPrefix(prompt, "flaky") && times == 1 {
				return "half an ", fault.Refused("MODEL_ERROR", "no")
			}
			return digest(prompt), nil
		},
		decide: func(message string) executorv1.Approval_State {
			if low(digest(message)) {
				return executorv1.Approval_APPROVED
			}
			return executorv1.Approval_REJECTED
		},
	}
}

// settle finishes a run, checks its output and that it repeated no recorded call, and returns how each step ended.
func settle(t *testing.T, w *world, want string) (steps map[string]string) {
	synctest.Test(t, func(t *testing.T) {
		outcome := w.finish()
		time.Sleep(time.Minute)
		if got := firstOutput(outcome); outcome.State != executorv1.Run_SUCCEEDED || got != want {
			t.Fatalf("crash at %d: %v %v with %q; want %q", w.crashAt, outcome.State, outcome.Error, got, want)
		}
		if w.repeated != nil {
			t.Fatalf("crash at %d: recorded calls were made again: %q", w.crashAt, w.repeated)
		}
		steps = map[string]string{}
		for _, event := range w.history {
			if ended := event.GetNodeEnded(); ended != nil {
				if _, twice := steps[event.GetStep()]; twice {
					t.Fatalf("crash at %d: %s ended twice", w.crashAt, event.GetStep())
				}
				steps[event.GetStep()] = fmt.Sprint(ended.GetState(), ended.GetPort(), string(ended.GetOutput().GetJson()))
			}
		}
	})
	return steps
}

func firstOutput(outcome engine.Outcome) string {
	for _, v := range outcome.Outputs.All() {
		return value.Text(v)
	}
	return ""
}

func eachGraph(t *testing.T, check func(t *testing.T, compiled *flow.Flow, want string)) {
	for seed := range uint64(*graphs) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source, eval := randomFlow(rand.New(rand.NewPCG(seed, 1)))
			defer func() {
				if t.Failed() {
					t.Log(source)
				}
			}()
			check(t, compile(t, source), eval("x"))
		})
	}
}

func TestARunDependsOnNeitherTimingNorACrashAtAnyCommit(t *testing.T) {
	eachGraph(t, func(t *testing.T, compiled *flow.Flow, want string) {
		first := randomWorld(compiled, 0)
		steps := settle(t, first, want)
		for commit := 1; commit <= first.commits; commit++ {
			w := randomWorld(compiled, uint64(commit))
			w.crashAt, w.crashAfter = commit, commit%2 == 0
			if again := settle(t, w, want); !maps.Equal(again, steps) {
				t.Fatalf("after a crash at commit %d the steps are\n%v\nnot\n%v", commit, again, steps)
			}
		}
	})
}

func TestAForkFromAnyStepRunsThatStepAndRepeatsNoneThatItKeeps(t *testing.T) {
	eachGraph(t, func(t *testing.T, compiled *flow.Flow, want string) {
		origin := randomWorld(compiled, 0)
		steps := settle(t, origin, want)
		for i, event := range origin.history {
			if event.GetNodeEnded() == nil || i%7 != 0 {
				continue
			}
			fork := randomWorld(compiled, uint64(i))
			fork.inherited = engine.Inherited(origin.history, event.GetStep(), compiled, compiled)
			// Each step ends once, so one that was kept has not run again.
			if again := settle(t, fork, want); again[event.GetStep()] != steps[event.GetStep()] {
				t.Fatalf("%s gave %s, not %s", event.GetStep(), again[event.GetStep()], steps[event.GetStep()])
			}
			for _, kept := range fork.inherited {
				if kept.GetStep() == event.GetStep() {
					t.Fatalf("the fork from %s kept that step", kept.GetStep())
				}
			}
		}
	})
}
