package store

import (
	"context"
	"strconv"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Callback is one message to a run's callback. Times are microseconds since 1970, and 0 for none.
type Callback struct {
	RunID string
	// Event is the number of the event that asked for an approval, or of the run's last.
	Event int64
	// Ended tells which of the two it is.
	Ended bool
	// Workspace and Role are those of whoever started the run.
	Workspace, Role  string
	Connection, Path string

	State                         executorv1.CallbackDelivery_State
	Attempts                      int32
	CreatedAt, AttemptedAt, DueAt int64
	Error                         string
}

// ID stays the same in every attempt.
func (c *Callback) ID() string { return "msg_" + c.RunID + "_" + strconv.FormatInt(c.Event, 10) }

// Type is the message's type.
func (c *Callback) Type() string {
	if c.Ended {
		return "run.ended"
	}
	return "approval.requested"
}

// Receiver is a connection of a workspace, to which callbacks go.
type Receiver struct{ Workspace, Connection string }

// 1 is PENDING.
const addCallback = `INSERT INTO callbacks (run_id, event, ended, workspace, role, connection, path, state, created_at, due_at)
	SELECT id, $4, $5, workspace, $6, $7, $8, 1, {now}, {now} FROM runs WHERE ` + held + ` ON CONFLICT DO NOTHING`

// callBack adds to a commit the message about one of its events, if the run has a callback.
func (c *Commit) callBack(add func(string, ...any), event int64, ended bool) {
	if target := c.Run.Spec.GetCallback(); target != nil {
		add(addCallback, event, ended, c.Run.Spec.GetRole(), target.GetConnection(), target.GetPath())
		c.callsBack = true
	}
}

const callbackColumns = `run_id, event, ended, workspace, role, connection, path, state, attempts, created_at, attempted_at, coalesce(due_at, 0), error`

func scanCallback(row sqldb.Row) (*Callback, error) {
	c := &Callback{}
	return c, row.Scan(&c.RunID, &c.Event, &c.Ended, &c.Workspace, &c.Role, &c.Connection, &c.Path,
		(*int32)(&c.State), &c.Attempts, &c.CreatedAt, &c.AttemptedAt, &c.DueAt, &c.Error)
}

// Callbacks lists up to count of a run's callbacks that come after an event.
func (s *Store) Callbacks(ctx context.Context, workspace, runID string, after, count int) ([]*Callback, error) {
	if _, err := s.run(ctx, withNeither, workspace, runID); err != nil {
		return nil, err
	}
	return sqldb.All(ctx, s.db, scanCallback, `SELECT `+callbackColumns+` FROM callbacks WHERE run_id = $1 AND event > $2 ORDER BY event LIMIT $3`, runID, after, count)
}

const callbackDue = `due_at IS NOT NULL AND due_at <= {now}`

// NextReceiver returns the first receiver after one that has a callback due, or sqldb.ErrNoRows.
func (s *Store) NextReceiver(ctx context.Context, after Receiver) (Receiver, error) {
	return sqldb.One(ctx, s.db, func(row sqldb.Row) (r Receiver, err error) {
		err = row.Scan(&r.Workspace, &r.Connection)
		return r, err
	}, `SELECT workspace, connection FROM callbacks WHERE `+callbackDue+` AND (workspace, connection) > ($1, $2) ORDER BY workspace, connection LIMIT 1`,
		after.Workspace, after.Connection)
}

// ClaimCallbacks takes up to count of a receiver's due callbacks. They are due again after the lease, should their sender die.
func (s *Store) ClaimCallbacks(ctx context.Context, r Receiver, count int, lease time.Duration) ([]*Callback, error) {
	return s.claimCallbacks(ctx, `workspace = $3 AND connection = $4`, lease.Microseconds(), count, r.Workspace, r.Connection)
}

// ClaimCallbacksOf is ClaimCallbacks for those of one run.
func (s *Store) ClaimCallbacksOf(ctx context.Context, runID string, count int, lease time.Duration) ([]*Callback, error) {
	return s.claimCallbacks(ctx, `run_id = $3`, lease.Microseconds(), count, runID)
}

func (s *Store) claimCallbacks(ctx context.Context, which string, args ...any) (claimed []*Callback, err error) {
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		claimed, err = sqldb.All(ctx, tx, scanCallback, `WITH chosen AS MATERIALIZED
			(SELECT run_id, event FROM callbacks WHERE `+callbackDue+` AND `+which+` ORDER BY due_at LIMIT $2 {skip locked})
			UPDATE callbacks SET due_at = {now} + $1 WHERE (run_id, event) IN (SELECT run_id, event FROM chosen) RETURNING `+callbackColumns, args...)
		return err
	})
	return claimed, err
}

// EndAttempt records an attempt at a claimed callback, unless another has been recorded since. The pause counts only if it is still pending.
func (s *Store) EndAttempt(ctx context.Context, c *Callback, state executorv1.CallbackDelivery_State, failure string, pause time.Duration) error {
	var due any
	if state == executorv1.CallbackDelivery_PENDING {
		due = pause.Microseconds()
	}
	_, err := s.db.Exec(ctx, `UPDATE callbacks SET state = $4, error = $5, due_at = {now} + $6, attempts = attempts + 1, attempted_at = {now}
		WHERE run_id = $1 AND event = $2 AND attempts = $3`, c.RunID, c.Event, c.Attempts, int32(state), storable(failure), due)
	return err
}

// Question returns the approval that an event of a run asked for, as it was asked.
func (s *Store) Question(ctx context.Context, runID string, event int64) (*executorv1.Approval, error) {
	return sqldb.One(ctx, s.db, scanApproval, `SELECT question, NULL, 1 FROM approvals WHERE run_id = $1 AND event = $2`, runID, event)
}
