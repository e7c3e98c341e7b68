package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// ErrOverlap says that a tick has been skipped for good, since its trigger's last run has not ended.
var ErrOverlap = errors.New("the trigger's last run has not ended")

// ErrUncertain comes with the failure of the very commit that stores an event's run, which may have been made even so.
var ErrUncertain = errors.New("the run may have been stored")

// TriggerEvent is something that may start one run. Its receipt is stored with that run, and outlasts it.
type TriggerEvent struct {
	Workspace, Trigger string
	// Key is the same in every delivery of the event. Without one, each delivery starts a run.
	Key string
	// Remember is for how long the receipt is kept; 0 for ever.
	Remember time.Duration
	// Alone skips the event while the trigger's last run has not ended.
	Alone bool
}

// args has a digest for the key, which is short and says nothing of the event.
func (e *TriggerEvent) args(more ...any) []any {
	digest := sha256.Sum256([]byte(e.Key))
	return append([]any{e.Workspace, e.Trigger, hex.EncodeToString(digest[:16])}, more...)
}

const ofEvent = ` WHERE workspace = $1 AND trigger_name = $2 AND event = $3`

// Receipt returns the run that an event has started, "" if it was skipped, or sqldb.ErrNoRows.
// A receipt that is asked for near its end is renewed, so that this delivery cannot be replayed after it.
func (s *Store) Receipt(ctx context.Context, e *TriggerEvent) (runID string, err error) {
	if e.Key == "" {
		return "", sqldb.ErrNoRows
	}
	const margin = time.Hour
	ending, err := sqldb.One(ctx, s.db, func(row sqldb.Row) (ending bool, err error) {
		err = row.Scan(&runID, &ending)
		return ending, err
	}, `SELECT run_id, expires_at IS NOT NULL AND expires_at < {now} + $4 FROM trigger_receipts`+ofEvent, e.args(margin.Microseconds())...)
	if err == nil && ending {
		_, err = s.db.Exec(ctx, `UPDATE trigger_receipts SET expires_at = {now} + $4`+ofEvent, e.args(2*margin.Microseconds())...)
	}
	return runID, err
}

// take stores the event's receipt for a run, or returns ErrDuplicate. It reports false if the event is skipped instead.
// The transaction must hold the workspace's lock.
func (e *TriggerEvent) take(ctx context.Context, tx sqldb.Querier, run *Run) (bool, error) {
	runID := run.ID
	if e.Alone {
		// States up to 3 are not final.
		busy, err := sqldb.All(ctx, tx, sqldb.Column[string], `SELECT id FROM runs WHERE state <= 3
			AND id = (SELECT run_id FROM trigger_states WHERE workspace = $1 AND trigger_name = $2)`, e.Workspace, e.Trigger)
		if err != nil {
			return false, err
		}
		if len(busy) > 0 {
			runID = ""
		}
	}
	if e.Key != "" {
		added, err := tx.Exec(ctx, `INSERT INTO trigger_receipts (workspace, trigger_name, event, run_id, expires_at)
			VALUES ($1, $2, $3, $4, {now} + $5) ON CONFLICT DO NOTHING`, e.args(runID, orNull(e.Remember.Microseconds()))...)
		if err != nil {
			return false, err
		}
		if added == 0 {
			return false, ErrDuplicate
		}
	}
	if runID == "" {
		return false, nil
	}
	_, err := tx.Exec(ctx, `INSERT INTO trigger_states (workspace, trigger_name, run_id, run_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (workspace, trigger_name) DO UPDATE SET run_id = excluded.run_id, run_at = excluded.run_at`, e.Workspace, e.Trigger, runID, run.CreatedAt)
	return true, err
}

// ExpireReceipts deletes a batch of the receipts whose time is over, and returns how many.
func (s *Store) ExpireReceipts(ctx context.Context, now time.Time) (int, error) {
	count, err := s.db.Exec(ctx, `DELETE FROM trigger_receipts WHERE (workspace, trigger_name, event) IN
		(SELECT workspace, trigger_name, event FROM trigger_receipts WHERE expires_at < $1 LIMIT $2 {skip locked})`, now.UnixMicro(), atOnce)
	return int(count), err
}

// TriggerState is what a trigger last did. Times are microseconds since 1970, and 0 for none.
type TriggerState struct {
	RunID    string
	RunState executorv1.Run_State
	RunAt    int64
	TriggerError
}

// TriggerError is why one revision of a trigger could not do its work.
type TriggerError struct {
	Revision        int32
	Reason, Message string
	At              int64
}

// TriggerStates returns the states of the triggers whose names lie from first to last, by name.
func (s *Store) TriggerStates(ctx context.Context, workspace, first, last string) (map[string]TriggerState, error) {
	states := map[string]TriggerState{}
	return states, s.db.Each(ctx, func(row sqldb.Row) error {
		var name string
		var t TriggerState
		err := row.Scan(&name, &t.RunID, (*int32)(&t.RunState), &t.RunAt, &t.Revision, &t.Reason, &t.Message, &t.At)
		states[name] = t
		return err
	}, `SELECT trigger_name, run_id, coalesce((SELECT state FROM runs WHERE id = run_id), 0), run_at, error_revision, error_reason, error_message, error_at
		FROM trigger_states WHERE workspace = $1 AND trigger_name BETWEEN $2 AND $3`, workspace, first, last)
}

// NoteTriggerError stores a trigger's error, unless a later revision has one.
func (s *Store) NoteTriggerError(ctx context.Context, workspace, name string, e *TriggerError) error {
	_, err := s.db.Exec(ctx, `INSERT INTO trigger_states (workspace, trigger_name, error_revision, error_reason, error_message, error_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (workspace, trigger_name) DO UPDATE SET error_revision = $3, error_reason = $4, error_message = $5, error_at = $6
		WHERE trigger_states.error_revision <= $3`, workspace, name, e.Revision, e.Reason, storable(e.Message), e.At)
	return err
}

// ForgetTrigger deletes the state of a deleted trigger. Its receipts stay, for one that is published under its name again.
func (s *Store) ForgetTrigger(ctx context.Context, workspace, name string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM trigger_states WHERE workspace = $1 AND trigger_name = $2`, workspace, name)
	return err
}

// storable makes a message that may quote a stranger fit for a text column.
func storable(message string) string {
	return fault.Clip(strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", ""), "\uFFFD"), 1000)
}
