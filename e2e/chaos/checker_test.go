package chaos

import (
	"slices"
	"strings"
	"testing"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

// soundHistory has all that is allowed: Charge and Draft were each cut short once, and made again.
func soundHistory() *history {
	const charged = "7|r1 for <EMAIL_ADDRESS>|The goods lie on shelf7|lot-1|APPROVED"
	h := &history{
		order: 7, plan: plan{code: true, approval: true}, ids: []string{"a", "a"}, stored: []string{"a"}, granted: []string{"APPROVED"},
		run:     &executorv1.Run{State: executorv1.Run_SUCCEEDED, OutputsJson: `{"Answer":"d2","Receipt":"s1"}`},
		journal: map[string]string{reserve: "r1", draw: "lot-1", charge: "c2", draft: "d2", ship: "s1"},
		calls: []call{
			{reserve, "7", "k1", "r1", second(0)},
			{charge, charged, "k2", "c1", second(20)}, {charge, charged, "k2", "c2", second(21)},
			{draft, "7|c2", "", "d1", second(22)}, {draft, "7|c2", "", "d2", second(23)},
			{ship, "7|d2", "k3", "s1", second(24)},
		},
	}
	text := func(piece string, offset uint32) *executorv1.Event {
		return &executorv1.Event{Event: &executorv1.Event_Text{Text: &executorv1.Text{Output: "Answer", Text: piece, Offset: offset}}}
	}
	h.replayed = []*executorv1.Event{
		{Id: "1", Event: &executorv1.Event_Step{Step: &executorv1.Step{Id: reserve, State: executorv1.Step_SUCCEEDED}}},
		{Id: "2", Event: &executorv1.Event_Approval{Approval: &executorv1.Approval{State: executorv1.Approval_PENDING}}},
		{Id: "3", Event: &executorv1.Event_Approval{Approval: &executorv1.Approval{State: executorv1.Approval_APPROVED, Note: "APPROVED"}}},
		text("d", 0),
		{Id: "4", Event: &executorv1.Event_Restart{Restart: &executorv1.Text{}}},
		text("d", 0), text("2", 1),
		{Id: "5", Event: &executorv1.Event_Run{Run: h.run}},
	}
	for _, event := range h.replayed {
		h.watched = append(h.watched, sighting{event, second(1)})
	}
	return h
}

func TestTheCheckerFindsEachBrokenPromise(t *testing.T) {
	if found := soundHistory().violations(nil); len(found) > 0 {
		t.Fatalf("a sound history gave %q", found)
	}
	for _, c := range []struct {
		want   string
		doctor func(*history)
	}{
		{"never accepted", func(h *history) { h.ids = nil }},
		{"were refused", func(h *history) { h.refusals = []string{"INTERNAL"} }},
		{"runs on record are []", func(h *history) { h.stored = nil }},
		{"runs on record are [a b]", func(h *history) { h.stored = []string{"a", "b"} }},
		{"gave the run b", func(h *history) { h.ids[1] = "b" }},
		{"lost, stuck or failed: <nil>", func(h *history) { h.run = nil }},
		{"RUNNING", func(h *history) { h.run.State = executorv1.Run_RUNNING }},
		{"FAILED", func(h *history) { h.run.State = executorv1.Run_FAILED }},
		{"its outputs are", func(h *history) { h.run.OutputsJson = `{"Answer":"d1","Receipt":"s1"}` }},
		{"no call of it was told", func(h *history) { h.calls[5].reply = "s9" }},
		{`Draft was called with "7|c1"`, func(h *history) { h.calls[3].body = "7|c1" }},
		{"Charge was called with", func(h *history) { h.journal[draw] = "lot-2" }},
		{"repeated under the key", func(h *history) { h.calls[2].key = "k9" }},
		{"Ship has no key of its own", func(h *history) { h.calls[5].key = "k1" }},
		{"Reserve has no key of its own", func(h *history) { h.calls[0].key = "" }},
		{"Reserve was called again 1s after", func(h *history) { h.calls = append(h.calls, call{reserve, "7", "k1", "r2", second(2)}) }},
		{"Draft was called again 1s after", func(h *history) { h.calls = append(h.calls, call{draft, "7|c2", "", "d3", second(25)}) }},
		{"[APPROVED REJECTED] were accepted", func(h *history) { h.granted = append(h.granted, "REJECTED") }},
		{"[REJECTED] were accepted", func(h *history) { h.granted = []string{"REJECTED"} }},
		{"its approval went through", func(h *history) { h.replayed = slices.Insert(h.replayed, 2, h.replayed[2]) }},
		{"saw 4 events, not 5", func(h *history) { h.watched = h.watched[:7] }},
		{"saw 6 events, not 5", func(h *history) { h.watched = slices.Insert(h.watched, 1, h.watched[1]) }},
		{"in place of", func(h *history) { h.watched[1], h.watched[2] = h.watched[2], h.watched[1] }},
		{"text at offset 1", func(h *history) { h.watched = slices.Delete(h.watched, 5, 6) }},
		{"text at offset 0", func(h *history) { h.watched = slices.Insert(h.watched, 5, h.watched[5]) }},
		{`read "d", not "d2"`, func(h *history) { h.watched = slices.Delete(h.watched, 6, 7) }},
	} {
		h := soundHistory()
		c.doctor(h)
		if found := h.violations(nil); !strings.Contains(strings.Join(found, "\n"), c.want) {
			t.Errorf("want %q, got %q", c.want, found)
		}
	}
}

func TestOnlyAFreezeThatHeldACallUpExcusesIt(t *testing.T) {
	h := soundHistory()
	h.calls = append(h.calls, call{reserve, "7", "k1", "r2", second(10)}) // Reserve is on record from second 1.
	for f, excused := range map[freeze]bool{
		{"executor", second(0), second(9)}:      true,
		{"executor", second(2), second(9)}:      false,
		{"executor", second(0), second(5)}:      false,
		{"executor", second(0), second(11)}:     false,
		{"model-gateway", second(0), second(9)}: false,
	} {
		if found := h.violations([]freeze{f}); len(found) == 0 != excused {
			t.Errorf("with %v: %q", f, found)
		}
	}
}
