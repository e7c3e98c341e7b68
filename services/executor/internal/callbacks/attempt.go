package callbacks

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	attemptTimeout = 10 * time.Second
	// lease is how long after its claim a callback is sent again, if nothing has been recorded by then.
	lease = attemptTimeout + 5*time.Second
)

// pauses lie between the attempts, and add up to about a day.
var pauses = []time.Duration{
	2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 8 * time.Hour,
}

// attempt sends a claimed callback once, and records how that went.
func (s *Sender) attempt(ctx context.Context, c *store.Callback) {
	ctx = auth.With(ctx, auth.Principal{Workspace: c.Workspace, Role: c.Role, Key: "callback"})
	bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	var body []byte
	target, err := Open(bounded, s.Connections, c.Connection, c.Path)
	if err == nil {
		body, err = s.Body(bounded, c)
	}
	switch {
	case err == nil:
		err = target.post(bounded, s.Transport, c.ID(), body)
	case fault.Unavailable(err) || bounded.Err() != nil:
		return // The platform's own outage uses up no attempt.
	default:
		err = fault.Public(ctx, s.Log, err)
	}
	state, failure, pause := executorv1.CallbackDelivery_DELIVERED, "", time.Duration(0)
	if err != nil {
		failure = err.Error()
		if state, pause = afterFailure(int(c.Attempts), err); s.OneShot || state == executorv1.CallbackDelivery_FAILED {
			s.Log.WarnContext(ctx, "a callback was not delivered", "run", c.RunID, "state", state.String(), "error", err)
		}
	}
	_ = s.Store.EndAttempt(ctx, c, state, failure, pause) // If this fails, the lease runs out and it is sent again.
}

// afterFailure decides what follows a failed attempt that some others came before.
func afterFailure(earlier int, err error) (executorv1.CallbackDelivery_State, time.Duration) {
	refused, _ := errors.AsType[refusal](err)
	if earlier >= len(pauses) || refused.status == http.StatusGone {
		return executorv1.CallbackDelivery_FAILED, 0
	}
	pause := pauses[earlier]
	return executorv1.CallbackDelivery_PENDING, max(pause+rand.N(pause/10), refused.retryAfter)
}
