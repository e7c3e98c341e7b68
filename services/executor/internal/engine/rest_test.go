package engine_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// decideInTurn approves one question for each wake, the newest first, and returns the output.
func decideInTurn(t *testing.T, w *world) (output string) {
	synctest.Test(t, func(*testing.T) {
		decided := map[string]bool{}
		for outcome, err := w.incarnate(); ; outcome, err = w.incarnate() {
			if output = firstOutput(outcome); err != nil || outcome.State != executorv1.Run_WAITING {
				return
			}
			var newest string
			for _, event := range w.history {
				if id := event.GetWaitStarted().GetApproval().GetId(); id != "" && !decided[id] {
					newest = id
				}
			}
			decided[newest] = true
			w.decisions = append(w.decisions, &journal.Decision{ApprovalId: newest, State: executorv1.Approval_APPROVED})
		}
	})
	return output
}

func TestWakingOneItemOfARestingLoopReadsNoOther(t *testing.T) {
	source := flowOf("Each loop: {}\nAsk approval: {expires_after: 1h}", "Start>Each Each.item>Ask Ask>Each Each.done>Out")
	var items []value.Value
	for i := range 30 {
		items = append(items, value.Int(i))
	}
	for _, rests := range []bool{false, true} {
		w := newWorld(t, source, items)
		if w.rests = rests; decideInTurn(t, w) != value.Text(items) || (w.reads.Load() == 0) != rests {
			t.Errorf("resting %v: %d values were read back, or the output is wrong", rests, w.reads.Load())
		}
	}
}

func TestWhatAnEarlierItemMaskedStaysMaskedWhenALaterOneWakes(t *testing.T) {
	source := flowOf(`Each loop: {items: Two.output}
		Two transform: {value: [mask, leave]}
		Which condition: {operator: equals, value: mask}
		Whole transform: {value: "{input}"}
		Mask guardrail: {policies: [pii]}
		Ask approval: {}
		Show transform: {value: "{input}"}`,
		"Start>Two Two>Each Each.item>Which Which.true>Whole Whole>Mask Mask>Each Which.false>Ask Ask>Each Each.done>Show Show>Out")
	for _, rests := range []bool{false, true} {
		w := newWorld(t, source, "some pii")
		w.rests = rests
		if output := decideInTurn(t, w); output != "some <PII>" {
			t.Errorf("resting %v: the input reads %q", rests, output)
		}
	}
}

func TestTimersEndInTheirOrderWhicheverBeganFirst(t *testing.T) {
	nodes, edges := "", ""
	for i, wait := range []string{"wait: {duration: 3h}", "approval: {expires_after: 2h, on_reject: branch}", "wait: {duration: 20ms}", "wait: {duration: 1h}", "wait: {duration: 10ms}"} {
		nodes, edges = nodes+fmt.Sprintf("W%d %s\n", i, wait), edges+fmt.Sprintf("Start>W%d W%[1]d>Out ", i)
	}
	for _, rests := range []bool{false, true} {
		w := newWorld(t, flowOf(nodes, edges+"W1.reject>Out"), "x")
		w.rests = rests
		synctest.Test(t, func(t *testing.T) {
			began, state := time.Now(), w.finish().State
			var ends []string
			for _, event := range w.history {
				if event.GetWaitEnded() != nil {
					ends = append(ends, event.GetStep()[:2]+" "+time.UnixMicro(event.GetTime()).Sub(began).String())
				}
			}
			if got := strings.Join(ends, ", "); state != executorv1.Run_SUCCEEDED || got != "W4 10ms, W2 20ms, W3 1h0m0s, W1 2h0m0s, W0 3h0m0s" {
				t.Errorf("resting %v: %v after %s", rests, state, got)
			}
		})
	}
}

func TestTimeoutsAndRetriesHoldAroundALoopThatRests(t *testing.T) {
	loop := func(settings string) string {
		return flowOf("Each loop: {concurrency: 1}"+settings+"\nFirst wait: {duration: 1h}\nM model: {prompt: '{Each.item}'}\nSecond wait: {duration: 1h}",
			"Start>Each Each.item>First First>M M>Second Second>Each Each.done>Out")
	}
	within := func(settings string) string {
		return flowOf("S subflow: {flow: child}"+settings, "Start>S S>Out") + strings.Replace(loop(""), "name: t", "---\nname: child", 1)
	}
	for _, c := range []struct {
		settings, item, want string
		calls                int
	}{
		{", timeout: 3h", "b", `["a","b"]`, 2},
		{", timeout: 90m", "b", "TIMEOUT", 2},
		{", timeout: 90m, max_retries: 1, retry_interval: 1m", "b", `["a","b"]`, 2},
		{", max_retries: 1, retry_interval: 1m", "flaky", `["a","flaky"]`, 3},
	} {
		for _, source := range []string{loop(c.settings), within(c.settings)} {
			for _, rests := range []bool{false, true} {
				w := newWorld(t, source, []value.Value{"a", c.item})
				w.rests, w.answer = rests, scripted
				synctest.Test(t, func(t *testing.T) {
					outcome := w.finish()
					if got := cmp.Or(outcome.Error.GetReason(), firstOutput(outcome)); got != c.want || len(w.prompts) != c.calls {
						t.Errorf("resting %v: %s after the calls %q, in\n%s", rests, got, w.prompts, source)
					}
				})
			}
		}
	}
}
