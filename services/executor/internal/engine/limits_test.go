package engine_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

func finished(t *testing.T, w *world) (outcome engine.Outcome) {
	synctest.Test(t, func(*testing.T) {
		outcome = w.finish()
		time.Sleep(time.Minute)
	})
	return outcome
}

func TestWhatIsGatheredMeetsItsLimitBeforeItIsWhole(t *testing.T) {
	for name, source := range map[string]string{
		"a loop's results":     flowOf("L loop: {on_item_error: continue}\nM model: {}", "Start>L L.item>M M>L L.done>Out"),
		"a loop's failures":    flowOf("L loop: {on_item_error: continue}\nM model: {}\nE output: {action: error}", "Start>L L.item>M M>E L.done>Out"),
		"an iteration's texts": flowOf("I iteration: {mode: model, concurrency: 1}", "Start>I I>Out"),
		"a variable":           flowOf("L loop: {}\nM model: {}\nS set: {mode: append, values: {all: '{M.response}'}}", "Start>L L.item>M M>S L.done>Out"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, source, strings.Repeat("x\n", 20))
			w.valueBytes = 1000
			w.answer = func(string, int) (string, error) { return strings.Repeat("y", 400), nil }
			if outcome := finished(t, w); outcome.Error.GetReason() != "VALUE_TOO_LARGE" || len(w.prompts) != 3 {
				t.Errorf("%v after %d items", outcome.Error, len(w.prompts))
			}
		})
	}
}

func TestAnOutageInMidCallIsRetriedUnlessAtMostOnce(t *testing.T) {
	for once, want := range map[string]struct {
		reason string
		calls  int
	}{"false": {"", 2}, "true": {"INTERRUPTED", 1}} {
		w := newWorld(t, flowOf("M model: {}, max_retries: 1, at_most_once: "+once, "Start>M M>Out"), "x")
		w.answer = func(_ string, times int) (string, error) {
			if times == 1 {
				return "half ", fault.ErrUnavailable
			}
			return "whole", nil
		}
		if outcome := finished(t, w); outcome.Error.GetReason() != want.reason || len(w.prompts) != want.calls {
			t.Errorf("at_most_once %s: %v after %d calls", once, outcome.Error, len(w.prompts))
		}
	}
}

func TestARetryAroundACallThatWasCutOffKeepsToAtMostOnce(t *testing.T) {
	source := flowOf("S subflow: {flow: child}, max_retries: 1, timeout: 1m", "Start>S S>Out") + child +
		"{name: Pay, model: {prompt: hang}, at_most_once: true}, {name: O, output: {}}]"
	w := newWorld(t, source, "x")
	w.answer = scripted
	if outcome := finished(t, w); outcome.Error.GetReason() != "INTERRUPTED" || !slices.Equal(w.prompts, []string{"hang"}) {
		t.Errorf("%v after %q", outcome.Error, w.prompts)
	}
}
