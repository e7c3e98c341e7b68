package store

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// signal wakes a run that has not ended, and locks its row. States up to 3 are not final, and 1 is QUEUED.
// The sum keeps PostgreSQL from searching all of the workspace's unfinished runs by their state.
const signal = `UPDATE runs SET signal_seq = signal_seq + 1, cancelled = cancelled OR $3,
	state = CASE WHEN owner IS NULL THEN 1 ELSE state END,
	due_at = CASE WHEN owner IS NOT NULL THEN NULL WHEN due_at < {now} THEN due_at ELSE {now} END
	WHERE id = $1 AND workspace = $2 AND state + 0 <= 3 AND NOT cancelled`

// Cancel asks a run to end, unless it has.
func (s *Store) Cancel(ctx context.Context, workspace, id string) error {
	_, err := s.db.Exec(ctx, signal, id, workspace, true)
	return err
}

// Decide stores a decision and signals its run. If the approval is not pending it changes nothing, and returns a fault.
func (s *Store) Decide(ctx context.Context, workspace string, decision *journal.Decision) error {
	runID, event := engine.SplitApprovalID(decision.GetApprovalId())
	encoded, err := proto.Marshal(decision)
	if err != nil {
		return err
	}
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		seq, err := sqldb.One(ctx, tx, sqldb.Column[int64], signal+` RETURNING signal_seq`, runID, workspace, false)
		if err != nil {
			return err
		}
		_, err = sqldb.One(ctx, tx, sqldb.Column[int64], `UPDATE approvals SET state = $3, decision = $4, signal_seq = $5
			WHERE run_id = $1 AND event = $2 AND state = 1 AND (expires_at = 0 OR expires_at > {now} OR $6) RETURNING event`,
			runID, event, int32(decision.GetState()), encoded, seq, decision.GetState() == executorv1.Approval_EXPIRED)
		return err
	})
	if !errors.Is(err, sqldb.ErrNoRows) {
		return err
	}
	approval, err := s.Approval(ctx, workspace, decision.GetApprovalId())
	if err != nil {
		return err
	}
	fate := "was " + strings.ToLower(approval.GetState().String()) + " by " + approval.GetApprover() + " already"
	switch approval.GetState() {
	case executorv1.Approval_EXPIRED:
		fate = "has expired"
	case executorv1.Approval_PENDING, executorv1.Approval_WITHDRAWN:
		fate = "has been withdrawn, since what waited for it has ended"
	}
	return fault.Refused("ALREADY_DECIDED", "the approval %s %s", approval.GetId(), fate)
}

// Inbox is what a run has been sent.
type Inbox struct {
	SignalSeq int64
	Cancelled bool
	Decisions []*journal.Decision
}

// Inbox returns at least what a run has been sent since a signal_seq.
func (s *Store) Inbox(ctx context.Context, runID string, since int64) (Inbox, error) {
	inbox, err := sqldb.One(ctx, s.db, func(row sqldb.Row) (in Inbox, err error) {
		err = row.Scan(&in.SignalSeq, &in.Cancelled)
		return in, err
	}, `SELECT signal_seq, cancelled FROM runs WHERE id = $1`, runID)
	if err != nil || inbox.SignalSeq == since {
		return inbox, err
	}
	inbox.Decisions, err = sqldb.All(ctx, s.db, func(row sqldb.Row) (*journal.Decision, error) {
		decision := &journal.Decision{}
		encoded, err := sqldb.Column[[]byte](row)
		return decision, errors.Join(err, proto.Unmarshal(encoded, decision))
	}, `SELECT decision FROM approvals WHERE run_id = $1 AND signal_seq > $2 AND signal_seq > 0 ORDER BY signal_seq`, runID, since)
	return inbox, err
}

// An approval whose time has passed reads as EXPIRED (4) even before its run has been woken.
const selectApproval = `SELECT question, decision, CASE WHEN state = 1 AND expires_at BETWEEN 1 AND {now} THEN 4 ELSE state END
	FROM approvals WHERE workspace = $1`

func scanApproval(row sqldb.Row) (*executorv1.Approval, error) {
	var question, decided []byte
	var state int32
	approval, decision := &executorv1.Approval{}, &journal.Decision{}
	err := row.Scan(&question, &decided, &state)
	err = errors.Join(err, proto.Unmarshal(question, approval), proto.Unmarshal(decided, decision))
	approval.State, approval.Approver, approval.Note = executorv1.Approval_State(state), decision.GetApprover(), decision.GetNote()
	return approval, err
}

// Approval returns an approval of a workspace, or an APPROVAL_NOT_FOUND fault.
func (s *Store) Approval(ctx context.Context, workspace, id string) (*executorv1.Approval, error) {
	runID, event := engine.SplitApprovalID(id)
	approval, err := sqldb.One(ctx, s.db, scanApproval, selectApproval+` AND run_id = $2 AND event = $3`, workspace, runID, event)
	if errors.Is(err, sqldb.ErrNoRows) {
		return nil, fault.NotFound("APPROVAL_NOT_FOUND", "approval", id)
	}
	return approval, err
}

// Pending lists up to count pending approvals that come after the one with an id, of one run or of all.
func (s *Store) Pending(ctx context.Context, workspace, runID, after string, count int) ([]*executorv1.Approval, error) {
	const pending = selectApproval + ` AND state = 1 AND (expires_at = 0 OR expires_at > {now})`
	afterRun, afterEvent := engine.SplitApprovalID(after)
	if runID != "" {
		return sqldb.All(ctx, s.db, scanApproval, pending+` AND run_id = $2 AND event > $3 ORDER BY event LIMIT $4`, workspace, runID, afterEvent, count)
	}
	return sqldb.All(ctx, s.db, scanApproval, pending+` AND (run_id, event) > ($2, $3) ORDER BY run_id, event LIMIT $4`, workspace, afterRun, afterEvent, count)
}
