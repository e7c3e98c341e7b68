package triggers

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/url"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/clock"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/signature"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// noteGap is the least time between two writes of a trigger's last error by one replica.
	noteGap = time.Second
	// chorePatience bounds what is done for a trigger that has stopped.
	chorePatience = 2 * time.Second
	longestPause  = 15 * time.Second
)

// Why a trigger was stopped, where that leaves something to clear away.
var (
	errDeleted = errors.New("the trigger was deleted")
	errMoved   = errors.New("the trigger reads something else now")
)

// trigger is one revision of a trigger, with its secret as it was then.
type trigger struct {
	runner          *Runner
	workspace, name string
	revision        int32
	spec            *flowv1.Trigger
	suspended       bool
	// since is when it was published. Nothing earlier is made up for.
	since time.Time
	// broken says why it cannot run.
	broken *fault.Error

	input    flow.TriggerInput
	schedule *flow.Schedule
	conn     *connection.Connection
	key      *signature.Key

	stop context.CancelCauseFunc
	// unwritten holds the latest error until it is stored, and notedAt says when that was noted.
	unwritten chan *store.TriggerError
	notedAt   atomic.Int64
}

func (t *trigger) sameAs(other *trigger) bool {
	if t.revision != other.revision || t.suspended != other.suspended || t.broken != nil || other.broken != nil {
		return false
	}
	return t.conn == nil || t.conn.Secret() == other.conn.Secret() && t.conn.BaseURL.String() == other.conn.BaseURL.String()
}

// fate says what becomes of a trigger, given its successor or nil.
func (t *trigger) fate(next *trigger) error {
	switch {
	case next == nil:
		return errDeleted
	case next.spec != nil && !proto.Equal(t.spec.GetNats(), next.spec.GetNats()):
		return errMoved
	default:
		return context.Canceled
	}
}

// acting gives a trigger the least role that may start a run. No key's name has a colon.
func (t *trigger) acting(ctx context.Context) context.Context {
	return auth.With(ctx, auth.Principal{Workspace: t.workspace, Role: auth.Caller, Key: "trigger:" + url.PathEscape(t.name)})
}

func (t *trigger) begin(ctx context.Context) {
	ctx, t.stop = context.WithCancelCause(t.acting(ctx))
	t.unwritten = make(chan *store.TriggerError, 1)
	t.runner.workers.Go(func() { t.keepState(ctx) })
	switch {
	case t.broken != nil:
		t.note(ctx, t.broken)
	case t.suspended:
	case t.schedule != nil:
		t.runner.workers.Go(func() { t.tick(ctx) })
	case t.spec.GetNats() != nil:
		t.runner.workers.Go(func() { t.listen(ctx) })
	}
}

// note makes err the trigger's last error. It does not wait for the database.
func (t *trigger) note(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	f, now := fault.Public(ctx, t.runner.Log, err), time.Now().UnixMicro()
	t.notedAt.Store(now)
	select {
	case <-t.unwritten:
	default:
	}
	select {
	case t.unwritten <- &store.TriggerError{Revision: t.revision, Reason: f.Reason, Message: f.Message, At: now}:
	default:
	}
}

// keepState stores the errors that are noted, and deletes the state with the trigger. Both may fail without harm.
func (t *trigger) keepState(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case noted := <-t.unwritten:
			_ = t.runner.Store.NoteTriggerError(ctx, t.workspace, t.name, noted)
			_ = clock.Sleep(ctx, noteGap) // The loop looks at ctx.
		case <-ctx.Done():
		}
	}
	if errors.Is(context.Cause(ctx), errDeleted) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chorePatience)
		defer cancel()
		_ = t.runner.Store.ForgetTrigger(ctx, t.workspace, t.name)
	}
}

// fire starts an event's run, or returns the one that it has started already. Only in the first case does it call read,
// which gives the keys of the trigger's input. An error has been noted, and leaves the event free to be tried again.
func (t *trigger) fire(ctx context.Context, event store.TriggerEvent, read func() (*value.Object, error)) (runID string, duplicate bool, err error) {
	event.Workspace, event.Trigger = t.workspace, t.name
	if runID, err = t.runner.Store.Receipt(ctx, &event); !errors.Is(err, sqldb.ErrNoRows) {
		return runID, true, err
	}
	runID, err = t.start(ctx, &event, read)
	switch {
	case errors.Is(err, store.ErrDuplicate):
		runID, err = t.runner.Store.Receipt(ctx, &event)
		return runID, true, err
	case errors.Is(err, store.ErrOverlap):
		t.note(ctx, fault.Refused("OVERLAP", "a tick was skipped, since the last run had not ended"))
		return "", false, nil
	case err != nil && !fault.Unavailable(err):
		err = fault.Public(ctx, t.runner.Log, err)
		t.note(ctx, err)
	}
	return runID, false, err
}

func (t *trigger) start(ctx context.Context, event *store.TriggerEvent, read func() (*value.Object, error)) (string, error) {
	if t.suspended {
		return "", fault.New(codes.PermissionDenied, "WORKSPACE_SUSPENDED", "the workspace %q is suspended; ask the operator of this server", t.workspace)
	}
	if err := t.runner.Rates.Count(ctx, t.workspace); err != nil {
		return "", err
	}
	keys, err := read()
	if err != nil {
		return "", err
	}
	input, err := t.input.Of(ctx, keys, &t.runner.Limits)
	if err != nil {
		return "", err
	}
	if limit := t.runner.Limits.RequestBytes; len(value.JSON(input)) > limit {
		return "", fault.Invalid("INVALID_INPUT", "the trigger's input is larger than the limit of %d bytes (--max-request-bytes)", limit)
	}
	return t.runner.Start(ctx, t.spec, event, input)
}

// hopeless reports whether an error is the event's own fault, so that another try would end the same way.
func hopeless(err error) bool {
	reason := fault.Reason(err)
	return reason == "INVALID_BODY" || reason == "INVALID_INPUT" || reason == "VALUE_TOO_LARGE"
}

// persist calls try until it succeeds or is hopeless, or ctx ends, and returns its last error.
func persist(ctx context.Context, try func() error) error {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		if err := try(); err == nil || hopeless(err) || clock.Sleep(ctx, pause/2+rand.N(pause/2)) != nil {
			return err
		}
	}
}
