package engine

import (
	"container/heap"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// wait is a timer or an approval.
type wait struct {
	rec     *record
	started *journal.WaitStarted
	ended   *journal.WaitEnded
}

func after(d time.Duration) int64 { return time.Now().Add(d).UnixMicro() }

// Sleep returns ErrSuspended until d has passed since it was first called under this name.
func (s *Step) Sleep(name string, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	_, err := s.await(name, &journal.WaitStarted{Until: after(d)})
	return err
}

// Question is what an approver is asked.
type Question struct {
	Message string
	// Form is a JSON Schema; empty for none.
	Form string
	// ExpiresAfter is zero for never.
	ExpiresAfter time.Duration
	// Tool names the tool whose call is to be approved, if it is one.
	Tool string
}

// Ask returns ErrSuspended until the question that was first asked under this name has a decision or expires.
func (s *Step) Ask(name string, q Question) (*journal.Decision, error) {
	approval := &executorv1.Approval{
		RunId: s.run().spec.ID, Node: s.Node.Name, Step: s.job.rec.id, Message: q.Message, FormJson: q.Form,
		State: executorv1.Approval_PENDING, CreateTime: timestamppb.Now(), Unchecked: s.job.exposure.unchecked() || s.Node.Guards(),
	}
	started := &journal.WaitStarted{Approval: approval}
	if q.ExpiresAfter > 0 {
		started.Until = after(q.ExpiresAfter)
		approval.ExpireTime = timestamppb.New(time.UnixMicro(started.GetUntil()))
	}
	ended, err := s.await(name, started)
	if stage := s.run().engine.Stage; stage != nil && err != nil {
		if decision := stage.Decide(s, name, q); decision != nil {
			decision.ApprovalId = approval.GetId()
			s.run().Decide(decision)
			ended, err = s.await(name, started)
		}
	}
	return ended.GetDecision(), err
}

// SplitApprovalID returns the run of an approval, and the number of the event that asked for it.
func SplitApprovalID(id string) (runID string, event int64) {
	runID, number, _ := strings.Cut(id, "-")
	if event, _ = strconv.ParseInt(number, 10, 64); strconv.FormatInt(event, 10) != number {
		return runID, 0
	}
	return runID, event
}

func (s *Step) await(name string, started *journal.WaitStarted) (*journal.WaitEnded, error) {
	r := s.run()
	r.mu.Lock()
	defer r.mu.Unlock()
	rec := s.rec.child(name)
	if rec.wait == nil {
		if s.job.begin(); started.GetApproval() != nil {
			started.Approval.Id = r.spec.ID + "-" + strconv.FormatInt(r.count+1, 10)
			r.host.Flush(promptly)
		}
		r.emit(rec, &journal.Event{Event: &journal.Event_WaitStarted{WaitStarted: started}})
	}
	// On a stage no time passes: a pause is over at once, and a deadline never comes.
	if r.engine.Stage != nil && rec.wait.ended == nil && started.GetApproval() == nil && !strings.HasPrefix(name, timeoutStep) {
		r.emit(rec, &journal.Event{Event: &journal.Event_WaitEnded{WaitEnded: &journal.WaitEnded{}}})
	}
	if rec.wait.ended == nil {
		return nil, ErrSuspended
	}
	return rec.wait.ended, nil
}

// Decide gives the run a decision. One for an approval that is no longer open is ignored.
func (r *Run) Decide(decision *journal.Decision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if rec := r.approvals[decision.GetApprovalId()]; rec != nil {
		r.emit(rec, &journal.Event{Event: &journal.Event_WaitEnded{WaitEnded: &journal.WaitEnded{Decision: decision}}})
	}
}

func (r *Run) beginWait(rec *record, started *journal.WaitStarted) {
	rec.wait = &wait{rec: rec, started: started}
	if approval := started.GetApproval(); approval != nil {
		if r.approvals == nil {
			r.approvals = map[string]*record{}
		}
		r.approvals[approval.GetId()] = rec
	}
	if rec.addOpen(1); started.GetPause() {
		r.timers.pauses++
	}
	if started.GetUntil() != 0 {
		if heap.Push(&r.timers.ahead, rec.wait); r.timers.ahead[0] == rec.wait {
			r.setClock()
		}
	}
}

func (r *Run) endWait(rec *record, ended *journal.WaitEnded) {
	if rec.wait.ended = ended; rec.wait.started.GetPause() {
		r.timers.pauses--
	}
	delete(r.approvals, ended.GetDecision().GetApprovalId())
	if rec.addOpen(-1); !ended.GetWithdrawn() {
		rec.wake()
	}
}
