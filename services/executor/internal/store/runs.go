package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Run is a run's row. Times are microseconds since 1970, and 0 for none.
type Run struct {
	ID, Workspace, Flow              string
	Revision                         int32
	SessionID, RequestID, ForkedFrom string
	// Trigger is the trigger that started it, if one did.
	Trigger string
	// Bundle is the digest of what it runs.
	Bundle    string
	CreatedAt int64
	// TraceParent is the span of the call that started it, under which each executor goes on. Empty without traces.
	TraceParent string
	// Stored says that the row was read from the database.
	Stored bool
	Status
	// Spec is loaded only by a claim and by Spec.
	Spec  *journal.Spec
	Owner string
	Epoch int64
	// SignalSeq counts the decisions and cancellations that it has been sent.
	SignalSeq int64
}

// Status is where a run stood when it was last given up.
type Status struct {
	State          executorv1.Run_State
	DueAt, EndedAt int64
	Outcome        *journal.Outcome
	// Outputs is an object of the outputs by name, the run's output first. Lists leave it out.
	Outputs *journal.Payload
}

// Ended reports whether a state is final.
func Ended(state executorv1.Run_State) bool { return state > executorv1.Run_WAITING }

const (
	runColumns = `id, workspace, flow, revision, session_id, request_id, forked_from, bundle, created_at, trace_parent, trigger_name,
		state, coalesce(due_at, 0), ended_at, coalesce(owner, ''), epoch, signal_seq, outcome`
	withOutputs = runColumns + `, outputs, NULL`
	withSpec    = runColumns + `, NULL, spec`
	withNeither = runColumns + `, NULL, NULL`
)

func scanRun(row sqldb.Row) (*Run, error) {
	r := &Run{Stored: true, Spec: &journal.Spec{}, Status: Status{Outcome: &journal.Outcome{}, Outputs: &journal.Payload{}}}
	var outcome, outputs, spec []byte
	err := row.Scan(&r.ID, &r.Workspace, &r.Flow, &r.Revision, &r.SessionID, &r.RequestID, &r.ForkedFrom, &r.Bundle, &r.CreatedAt, &r.TraceParent, &r.Trigger,
		(*int32)(&r.State), &r.DueAt, &r.EndedAt, &r.Owner, &r.Epoch, &r.SignalSeq, &outcome, &outputs, &spec)
	return r, errors.Join(err, proto.Unmarshal(outcome, r.Outcome), proto.Unmarshal(outputs, r.Outputs), proto.Unmarshal(spec, r.Spec))
}

// Run returns a run of a workspace, or a RUN_NOT_FOUND fault.
func (s *Store) Run(ctx context.Context, workspace, id string) (*Run, error) {
	return s.run(ctx, withOutputs, workspace, id)
}

// Spec is Run, with the spec in place of the outputs.
func (s *Store) Spec(ctx context.Context, workspace, id string) (*Run, error) {
	return s.run(ctx, withSpec, workspace, id)
}

func (s *Store) run(ctx context.Context, columns, workspace, id string) (*Run, error) {
	run, err := sqldb.One(ctx, s.db, scanRun, `SELECT `+columns+` FROM runs WHERE id = $1`, id)
	if errors.Is(err, sqldb.ErrNoRows) || err == nil && run.Workspace != workspace {
		return nil, NoRun(id)
	}
	return run, err
}

// NoRun is the fault for an id that the caller's workspace does not have.
func NoRun(id string) error { return fault.NotFound("RUN_NOT_FOUND", "run", id) }

// RunOfRequest returns the run that was started with a request_id, or sqldb.ErrNoRows.
func (s *Store) RunOfRequest(ctx context.Context, workspace, requestID string) (*Run, error) {
	return sqldb.One(ctx, s.db, scanRun, `SELECT `+withOutputs+` FROM runs WHERE workspace = $1 AND request_id = $2 AND request_id <> ''`, workspace, requestID)
}

// Runs lists up to count runs, newest first, whose ids are less than before if that is set.
func (s *Store) Runs(ctx context.Context, workspace string, filter *executorv1.ListRunsRequest, before string, count int) ([]*Run, error) {
	query, args := `SELECT `+withNeither+` FROM runs WHERE workspace = $1`, []any{workspace, count}
	where := func(applies bool, condition string, values ...any) {
		if applies {
			for _, value := range values {
				args = append(args, value)
				condition = strings.Replace(condition, "?", fmt.Sprint("$", len(args)), 1)
			}
			query += " AND " + condition
		}
	}
	from, before := "", cmp.Or(before, "~")
	if since := filter.GetSince(); since != nil {
		where(true, "created_at >= ?", since.AsTime().UnixMicro())
		from = leastID(since.AsTime().Add(-idSlack))
	}
	if until := filter.GetUntil(); until != nil {
		where(true, "created_at < ?", until.AsTime().UnixMicro())
		before = min(before, leastID(until.AsTime().Add(idSlack)))
	}
	// The first of these that is given chooses the index, and expressions keep the others from doing so.
	// The conditions of the partial indexes are spelt out, so that prepared plans can use them.
	var lead, name string
	for _, f := range [][2]string{{"session_id", filter.GetSessionId()}, {"trigger_name", filter.GetTrigger()}, {"flow", filter.GetFlow()}} {
		if where(f[1] != "" && lead != "", f[0]+" || '' = ?", f[1]); f[1] != "" && lead == "" {
			lead, name = f[0], f[1]
			where(lead != "flow", lead+" <> ''")
		}
	}
	state, order := filter.GetState(), "id DESC"
	byState := state != 0 && state != executorv1.Run_SUCCEEDED && lead != "session_id"
	where(byState, "state = ? AND state <> 4", int32(state))
	where(!byState && state != 0, "state + 0 = ?", int32(state))
	if lead == "" || byState {
		where(lead != "", lead+" = ?", name)
		where(from != "", "id >= ?", from)
		where(before != "~", "id < ?", before)
	} else {
		// Given an equality and a common name, PostgreSQL would read all newer runs, although that name's may all be old.
		where(true, "("+lead+", id) >= (?, ?) AND ("+lead+", id) < (?, ?)", name, from, name, before)
		order = lead + " DESC, " + order
	}
	return sqldb.All(ctx, s.db, scanRun, query+` ORDER BY `+order+` LIMIT $2`, args...)
}

// rowsAtOnce bounds how much of a journal is read before any of it is handed on.
const rowsAtOnce = 64

// Events calls visit for each event of a run after the first count, with its number. No query is open meanwhile.
func (s *Store) Events(ctx context.Context, runID string, count int64, visit func(int64, *journal.Event) error) error {
	type row struct {
		last   int64
		events []byte
	}
	for {
		rows, err := sqldb.All(ctx, s.db, func(r sqldb.Row) (one row, err error) {
			err = r.Scan(&one.last, &one.events)
			return one, err
		},
			`SELECT last_event, events FROM journal WHERE run_id = $1 AND last_event > $2 ORDER BY last_event LIMIT $3`, runID, count, rowsAtOnce)
		if err != nil {
			return err
		}
		for _, one := range rows {
			var batch journal.Batch
			if err := proto.Unmarshal(one.events, &batch); err != nil {
				return err
			}
			for _, event := range batch.GetEvents()[int64(len(batch.GetEvents()))-(one.last-count):] {
				count++
				if err := visit(count, event); err != nil {
					return err
				}
			}
		}
		if len(rows) < rowsAtOnce {
			return nil
		}
	}
}

// History returns all the events of a run.
func (s *Store) History(ctx context.Context, runID string) (events []*journal.Event, err error) {
	err = s.Events(ctx, runID, 0, func(_ int64, event *journal.Event) error {
		events = append(events, event)
		return nil
	})
	return events, err
}
