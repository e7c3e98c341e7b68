package api

import (
	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// visit sends what one journal event means to the watcher, which is one event at most.
func (w *watcher) visit(number int64, e *journal.Event) error {
	var event *executorv1.Event
	fresh := number > w.cursor.event
	if fresh {
		// What can fail comes before any change, so that the event can be read again.
		var err error
		if event, err = w.runEvent(e); err != nil {
			return err
		}
		if w.cursor.event = number; event == nil {
			event = w.textEvent(number, e)
		}
	}
	w.read = number
	step, approval := w.trace.Apply(e), w.approvalOf(e)
	switch {
	case !fresh || event != nil:
	case approval != nil:
		hideUnchecked(w.ctx, approval)
		event = &executorv1.Event{Event: &executorv1.Event_Approval{Approval: approval}}
	case step != nil && w.steps:
		shown := proto.CloneOf(step.Step)
		shown.Usage = nil
		event = &executorv1.Event{Event: &executorv1.Event_Step{Step: shown}}
	}
	if event != nil {
		if err := w.send(event); err != nil {
			return err
		}
	}
	if store.Ended(e.GetRun().GetState()) {
		return errEnded
	}
	return nil
}

// runEvent deals with the events that need more than the journal's row.
func (w *watcher) runEvent(e *journal.Event) (*executorv1.Event, error) {
	switch state, sent := e.GetRun().GetState(), e.GetTextSent(); {
	case sent != nil:
		json, err := w.Store.Fetch(w.ctx, sent.GetValue())
		if err != nil {
			return nil, err
		}
		v, err := value.Parse(json)
		text := sent.GetHeader()
		if text.Text = value.Text(v); sent.GetReply() {
			return &executorv1.Event{Event: &executorv1.Event_Reply{Reply: text}}, err
		}
		return &executorv1.Event{Event: &executorv1.Event_Text{Text: text}}, err
	case store.Ended(state):
		row, err := w.run, error(nil)
		if !store.Ended(row.State) {
			row, err = w.Store.Run(w.ctx, w.run.Workspace, w.run.ID)
		}
		if err != nil {
			return nil, err
		}
		run, err := w.whole(w.ctx, row)
		return &executorv1.Event{Event: &executorv1.Event_Run{Run: run}}, err
	case e.GetRun() != nil && (state != executorv1.Run_RUNNING || !e.GetRun().GetReleased()):
		// An event reads the same whenever it is read, so it has nothing of the row that changes.
		row := *w.run
		row.Status = store.Status{State: state, DueAt: e.GetRun().GetDue()}
		return &executorv1.Event{Event: &executorv1.Event_Run{Run: summary(&row)}}, nil
	default:
		return nil, nil
	}
}

func (w *watcher) textEvent(number int64, e *journal.Event) *executorv1.Event {
	switch event := e.GetEvent().(type) {
	case *journal.Event_TextOpened:
		w.cursor.sent[number] = 0
	case *journal.Event_TextPiece:
		return w.unsent(event.TextPiece)
	case *journal.Event_TextClosed:
		delete(w.cursor.sent, event.TextClosed.GetStream())
		if restart := event.TextClosed.GetRestart(); restart != nil {
			return &executorv1.Event{Event: &executorv1.Event_Restart{Restart: restart}}
		}
	}
	return nil
}

// approvalOf returns the approval that an event asks for or ends, or nil.
func (w *watcher) approvalOf(e *journal.Event) *executorv1.Approval {
	if asked := e.GetWaitStarted().GetApproval(); asked != nil {
		w.approvals[asked.GetId()] = proto.CloneOf(asked)
		return asked
	}
	decision := e.GetWaitEnded().GetDecision()
	approval := w.approvals[decision.GetApprovalId()]
	if approval != nil {
		delete(w.approvals, approval.GetId())
		approval.State, approval.Approver, approval.Note = decision.GetState(), decision.GetApprover(), decision.GetNote()
	}
	return approval
}
