// Package engine runs compiled flows on a journal. It knows graphs, and nothing of node kinds or of SQL.
//
// Each step has a structural id, such as Each/3/Send, under which its events are recorded. A run resumes by
// running again from its start: what has a recorded end gives that, and the rest runs. A step that waits unwinds
// with ErrSuspended, so a run that only waits holds no goroutine.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
)

// Version grows when a release writes journals that earlier ones would misread.
const Version = 1

// ErrSuspended says that a step cannot go on yet. A kind must return it as it is; the kind runs again later.
var ErrSuspended = errors.New("suspended")

// Kind is what one kind of node does. It may run several times for one step, so all
// that is not a function of the step's keys must go through the step's Do, Ask, Sleep or graphs,
// unless the kind ends without any of those.
type Kind func(*Step) (Result, error)

// Engine is what all runs share.
type Engine struct {
	// Kinds holds the kinds by their field's name in Node.
	Kinds    map[string]Kind
	Limits   limits.Limits
	Sessions Sessions
	// Workers has one slot for each call in flight.
	Workers *fair.Slots
	// Draining closes when no more calls may start.
	Draining <-chan struct{}
	Log      *slog.Logger
	// Telemetry may be nil.
	Telemetry *telemetry.Telemetry
	// Stage is nil, except in an engine that was made for one test.
	Stage Stage
}

// Host stores what one run records.
type Host interface {
	// Flush asks for a Take and its commit within a time. It must not block or call the run.
	Flush(within time.Duration)
	// Sync returns once the first count events are committed.
	Sync(ctx context.Context, count int64) error
	// Keep makes JSON fit for an event, and Fetch undoes that. An error from either halts the run.
	Keep(json []byte) (*journal.Payload, error)
	Fetch(*journal.Payload) ([]byte, error)
	// Pace returns when the run may have more of the CPU, or when ctx ends.
	Pace(ctx context.Context)
	// Send passes text on to watchers before it is recorded. It must not block.
	Send(*journal.TextPiece)
	// Expire has an approval decided as expired, unless it has a decision. The result arrives through Decide.
	Expire(approvalID string)
}

// Session names the variables of one flow in one session of a workspace.
type Session struct {
	Workspace, Flow, ID string
	// Defaults holds what an append starts from where a variable is not set. It may be nil.
	Defaults *value.Object
}

// Sessions keeps session variables.
type Sessions interface {
	// Variables returns those of the named variables that are set. No names mean all.
	Variables(ctx context.Context, session Session, names []string) (*value.Object, error)
	// SetVariables writes all the values or none, and only once for one step key.
	SetVariables(ctx context.Context, session Session, stepKey string, values *value.Object, appending bool) error
}

// Result is what a node gives.
type Result struct {
	// Value is what it passes on.
	Value value.Value
	// Port is the one that it takes; its first if empty.
	Port string
	// Split, if set, holds a value for each port that it takes.
	Split *value.Object
	// Keys holds its further keys, and OutputKeys names those whose value is Value.
	Keys       *value.Object
	OutputKeys []string
	// Sources holds the objects that it adds to those of Step.Sources.
	Sources []value.Value
	// SourcesReplaced has Sources stand in place of those that arrived.
	SourcesReplaced bool

	// view is the input from here on.
	view *view
	// behind is Sources, and then those that arrived.
	behind []value.Value
	// passed says that Value is what arrived.
	passed bool
	// handled is the failure that on_error turned into this result.
	handled *Failure
}
