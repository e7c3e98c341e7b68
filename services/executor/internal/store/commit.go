package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// The ways in which a commit is refused. Nothing of it has then been written.
var (
	// ErrStale says that the run has had another owner since; the caller must drop it.
	ErrStale = errors.New("the run has another owner")
	// ErrSignalled says that the run cannot be parked, because it has been sent something.
	ErrSignalled = errors.New("the run has been signalled")
	// ErrDuplicate says that another run has the new run's request_id, or that its event has a receipt.
	ErrDuplicate = errors.New("the request_id has been used")
)

// Commit is one all-or-nothing write to one run. Making it twice is harmless.
type Commit struct {
	// Run gives the id and the epoch. If New is set it is inserted, with its own status and owner.
	Run *Run
	New bool
	// Events end with the event whose number is Last. Only a new run may have none.
	Events []*journal.Event
	Last   int64
	// Release, if set, is the status with which the owner gives the run up.
	// Unless that is final, the run must not have been signalled since SignalSeq.
	Release   *Status
	SignalSeq int64
	// Err is set to the result.
	Err error

	decisive  int // the position of the statement that changes a row if the commit is made
	callsBack bool
}

const (
	insertRun = `INSERT INTO runs (id, workspace, flow, revision, session_id, request_id, forked_from, bundle, engine, spec, created_at,
		epoch, owner, state, due_at, ended_at, outcome, outputs, trace_parent, trigger_name)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20) ON CONFLICT DO NOTHING`

	// held is true of a run's row while the commit may be made. The first statement of a commit locks that row.
	held        = `id = $1 AND epoch = $2 AND signal_seq <= $3`
	appendRow   = `INSERT INTO journal (run_id, last_event, workspace, epoch, events) SELECT id, $4, workspace, epoch, $5 FROM runs WHERE ` + held
	appendNew   = appendRow + ` ON CONFLICT DO NOTHING`
	appendOwned = appendRow + ` {for update} ON CONFLICT DO NOTHING`
	askApproval = `INSERT INTO approvals (run_id, event, workspace, question, expires_at, state)
		SELECT id, $4, workspace, $5, $6, 1 FROM runs WHERE ` + held + ` ON CONFLICT DO NOTHING`
	withdrawApproval = `UPDATE approvals SET state = $5 WHERE run_id = $1 AND event = $4 AND state = 1 AND EXISTS (SELECT 1 FROM runs WHERE ` + held + `)`
	releaseRun       = `UPDATE runs SET owner = NULL, state = $4, due_at = $5, ended_at = $6, outcome = $7, outputs = $8 WHERE owner IS NOT NULL AND ` + held

	anySignals = int64(1) << 62
)

// Commit makes the commits in one transaction, and sets the Err of each. One's refusal does not affect the others.
// If it returns an error, that is an outage, and all may be tried again.
func (s *Store) Commit(ctx context.Context, commits []*Commit) error {
	slices.SortFunc(commits, func(a, b *Commit) int { return cmp.Compare(a.Run.ID, b.Run.ID) })
	var e encoder
	statements := make([]sqldb.Statement, 0, 2*len(commits))
	for _, c := range commits {
		statements = c.statements(statements, &e)
	}
	var changed []int64
	err := e.err
	if err == nil {
		changed, err = s.db.Batch(ctx, statements)
	}
	for i, c := range commits {
		switch {
		case fault.Unavailable(err) || ctx.Err() != nil:
			return fault.ErrUnavailable
		case err == nil && changed[c.decisive] > 0:
			if c.Err = nil; c.callsBack && s.OnCallback != nil {
				s.OnCallback(c.Run.ID)
			}
		case err == nil:
			if c.Err = s.whyUnchanged(ctx, c); fault.Unavailable(c.Err) || ctx.Err() != nil {
				return fault.ErrUnavailable
			}
		case len(commits) == 1:
			c.Err = err
		default:
			if err := s.Commit(ctx, commits[i:i+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func orNull[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

func (c *Commit) statements(list []sqldb.Statement, e *encoder) []sqldb.Statement {
	r, signals := c.Run, anySignals
	if c.Release != nil && !Ended(c.Release.State) {
		signals = c.SignalSeq
	}
	add := func(query string, args ...any) {
		list = append(list, sqldb.Statement{Query: query, Args: append([]any{r.ID, r.Epoch, signals}, args...)})
	}
	c.decisive = len(list)
	appendEvents := appendOwned
	if c.New {
		status, owner := &r.Status, r.Owner
		if c.Release != nil {
			status, owner = c.Release, ""
		}
		appendEvents = appendNew
		list = append(list, sqldb.Statement{Query: insertRun, Args: []any{
			r.ID, r.Workspace, r.Flow, r.Revision, r.SessionID, r.RequestID, r.ForkedFrom, r.Bundle, engine.Version, e.bytes(r.Spec), r.CreatedAt,
			r.Epoch, orNull(owner), int32(status.State), orNull(status.DueAt), status.EndedAt, e.bytes(status.Outcome), e.bytes(status.Outputs), r.TraceParent, r.Trigger,
		}})
	}
	if len(c.Events) > 0 {
		add(appendEvents, c.Last, e.bytes(&journal.Batch{Events: c.Events}))
	}
	for _, event := range c.Events {
		if started := event.GetWaitStarted(); started.GetApproval() != nil {
			_, number := engine.SplitApprovalID(started.GetApproval().GetId())
			add(askApproval, number, e.bytes(started.GetApproval()), started.GetUntil())
			c.callBack(add, number, false)
		} else if decision := event.GetWaitEnded().GetDecision(); decision.GetState() == executorv1.Approval_WITHDRAWN {
			_, number := engine.SplitApprovalID(decision.GetApprovalId())
			add(withdrawApproval, number, int32(decision.GetState()))
		}
	}
	if c.Release != nil && Ended(c.Release.State) {
		c.callBack(add, c.Last, true)
	}
	if status := c.Release; status != nil && !c.New {
		add(releaseRun, int32(status.State), orNull(status.DueAt), status.EndedAt, e.bytes(status.Outcome), e.bytes(status.Outputs))
	}
	return list
}

// whyUnchanged returns the refusal of a commit that changed nothing, or nil if an earlier try had made it.
func (s *Store) whyUnchanged(ctx context.Context, c *Commit) error {
	epoch, err := sqldb.One(ctx, s.db, sqldb.Column[int64], `SELECT epoch FROM runs WHERE id = $1`, c.Run.ID)
	switch {
	case c.New && errors.Is(err, sqldb.ErrNoRows):
		return ErrDuplicate
	case c.New || err != nil:
		return err
	}
	_, err = sqldb.One(ctx, s.db, sqldb.Column[int64], `SELECT epoch FROM journal WHERE run_id = $1 AND last_event = $2 AND epoch = $3`, c.Run.ID, c.Last, c.Run.Epoch)
	switch {
	case !errors.Is(err, sqldb.ErrNoRows):
		return err
	case epoch == c.Run.Epoch:
		return ErrSignalled
	default:
		return ErrStale
	}
}
