package chaos

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// afterThaw is how long a thawed process may take to send a request that it was about to send when it froze.
const afterThaw = 3 * time.Second

// history is all that is known of one order.
type history struct {
	order int
	plan  plan

	// What the client was told while the faults lasted: the run's id at each request, the notes of
	// the decisions that were accepted, the events, and the errors that do not say "try again".
	ids, granted []string
	watched      []sighting
	refusals     []string

	// What the platform had on record afterwards: the order's runs, the first of them, each step's output and the events.
	stored   []string
	run      *executorv1.Run
	journal  map[string]string
	replayed []*executorv1.Event

	// What the outside saw, in order.
	calls []call
}

type sighting struct {
	*executorv1.Event
	at time.Time
}

// freeze is a time in which a process that calls the outside stood still.
type freeze struct {
	target   string
	from, to time.Time
}

type findings []string

func (f *findings) require(holds bool, format string, args ...any) {
	if !holds {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

// violations lists the promises that were broken.
func (h *history) violations(freezes []freeze) findings {
	var f findings
	f.require(len(h.refusals) == 0, "calls were refused: %q", h.refusals)
	f.require(len(h.ids) > 0, "it was never accepted")
	for _, id := range h.ids {
		f.require(slices.Equal(h.stored, []string{id}), "its request_id gave the run %s, and the runs on record are %v", id, h.stored)
	}
	if f.require(h.run.GetState() == executorv1.Run_SUCCEEDED, "it is lost, stuck or failed: %v", h.run); h.run.GetState() != executorv1.Run_SUCCEEDED {
		return f
	}
	outputs := fmt.Sprintf(`{"Answer":%q,"Receipt":%q}`, h.journal[draft], h.journal[ship])
	f.require(h.run.GetOutputsJson() == outputs, "its outputs are %s, not %s", h.run.GetOutputsJson(), outputs)
	h.checkEffects(&f, h.checkDecision(&f), freezes)
	h.checkEvents(&f)
	h.checkText(&f)
	return f
}

// checkDecision returns the note of the decision that stands.
func (h *history) checkDecision(f *findings) string {
	var states []string
	note := ""
	for _, event := range h.replayed {
		if approval := event.GetApproval(); approval != nil {
			states, note = append(states, approval.GetState().String()), approval.GetNote()
		}
	}
	if h.plan.approval {
		f.require(slices.Equal(states, []string{"PENDING", note}), "its approval went through %v, and has the note %q", states, note)
		// None is told so if the answer to the first is lost.
		f.require(len(h.granted) == 0 || slices.Equal(h.granted, []string{note}), "the decisions %v were accepted, and %s stands", h.granted, note)
	}
	return note
}

// checkEffects rests on two facts: no reply is given twice, and a call leaves only after all before it is committed.
// So every call must carry the very replies that the journal holds, or a recorded result was replaced.
func (h *history) checkEffects(f *findings, note string, freezes []freeze) {
	order := strconv.Itoa(h.order)
	charged := []string{order, h.journal[reserve] + " for <EMAIL_ADDRESS>", passage(h.order)}
	if h.plan.code {
		f.require(strings.HasPrefix(h.journal[draw], "lot-"), "its code gave %q", h.journal[draw])
		charged = append(charged, h.journal[draw])
	}
	if h.plan.approval {
		charged = append(charged, note)
	}
	steps := []string{reserve, charge, draft, ship}
	bodies := []string{order, strings.Join(charged, "|"), order + "|" + h.journal[charge], order + "|" + h.journal[draft]}
	keys := map[string]bool{}
	for i, step := range steps {
		calls, recorded := h.callsTo(step), h.recordedBy(step, steps[i+1:])
		f.require(slices.ContainsFunc(calls, func(c call) bool { return c.reply == h.journal[step] }), "%s recorded %q, which no call of it was told", step, h.journal[step])
		for n, c := range calls {
			f.require(c.body == bodies[i], "%s was called with %q, and the journal says %q", step, c.body, bodies[i])
			f.require(c.key == calls[0].key, "%s was repeated under the key %q, after %q", step, c.key, calls[0].key)
			f.require(n > 0 || step == draft || c.key != "" && !keys[c.key], "%s has no key of its own", step)
			f.require(!c.arrived.After(recorded) || heldUp(c, recorded, freezes), "%s was called again %v after its result was on record", step, c.arrived.Sub(recorded))
			keys[c.key] = true
		}
	}
}

func (h *history) callsTo(step string) []call {
	return slices.DeleteFunc(slices.Clone(h.calls), func(c call) bool { return c.step != step })
}

// recordedBy returns the first moment at which a step's result was known to be committed: a watcher was told so, or a later step was called.
func (h *history) recordedBy(step string, later []string) time.Time {
	first := time.Now()
	for _, seen := range h.watched {
		if seen.GetStep().GetId() == step && seen.GetStep().GetState() == executorv1.Step_SUCCEEDED && seen.at.Before(first) {
			first = seen.at
		}
	}
	for _, c := range h.calls {
		if slices.Contains(later, c.step) && c.arrived.Before(first) {
			first = c.arrived
		}
	}
	return first
}

// heldUp reports whether a call may have been in flight, inside a frozen process, since before its step was recorded.
func heldUp(c call, recorded time.Time, freezes []freeze) bool {
	return slices.ContainsFunc(freezes, func(f freeze) bool {
		carries := f.target == "executor" || f.target == "model-gateway" && c.step == draft
		return carries && f.from.Before(recorded) && c.arrived.After(f.to) && c.arrived.Before(f.to.Add(afterThaw))
	})
}

// checkEvents requires that a watcher who kept resuming saw just what one sees who reads all in one go. Only text may be cut otherwise.
func (h *history) checkEvents(f *findings) {
	var watched []*executorv1.Event
	for _, seen := range h.watched {
		watched = append(watched, seen.Event)
	}
	got, want := withoutText(watched), withoutText(h.replayed)
	f.require(len(got) == len(want), "its watcher saw %d events, not %d", len(got), len(want))
	for i := range min(len(got), len(want)) {
		if !proto.Equal(got[i], want[i]) {
			f.require(false, "its watcher saw %v in place of %v", got[i], want[i])
			return
		}
	}
}

func withoutText(events []*executorv1.Event) (others []*executorv1.Event) {
	for _, event := range events {
		if event.GetText() == nil {
			position, _, _ := strings.Cut(event.GetId(), ".")
			others = append(others, &executorv1.Event{Id: position, Event: event.GetEvent()})
		}
	}
	return others
}

func (h *history) checkText(f *findings) {
	text := ""
	for _, seen := range h.watched {
		if piece := seen.GetText(); piece.GetOutput() == "Answer" {
			f.require(int(piece.GetOffset()) == len(text), "its watcher got text at offset %d after %q", piece.GetOffset(), text)
			text += piece.GetText()
		} else if seen.GetRestart() != nil {
			text = ""
		}
	}
	f.require(text == h.journal[draft], "its watcher read %q, not %q", text, h.journal[draft])
}

// repeats counts, by step, the calls beyond the first.
func repeats(histories []*history) map[string]int {
	counts := map[string]int{}
	for _, h := range histories {
		for _, step := range []string{reserve, charge, draft, ship} {
			if extra := len(h.callsTo(step)) - 1; extra > 0 {
				counts[step] += extra
			}
		}
	}
	return counts
}
