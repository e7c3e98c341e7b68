package triggers

import (
	"context"
	"errors"
	"time"

	"golang.org/x/text/unicode/norm"
	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/signature"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// redeliveries is for how long a sender may repeat an event under a new timestamp. Stripe's longest is 30 days.
	redeliveries = 35 * 24 * time.Hour
	// mostWaiting is how many requests that failed the check may wait for a refresh. Others are refused at once.
	mostWaiting = 32
	// refreshPatience is how long they wait.
	refreshPatience = 2 * time.Second
	// mostStarting is how many that have passed may wait for the database, of all workspaces together.
	mostStarting = 2048
)

// ReceiveWebhook implements WebhookService. Until a signature has passed, it reads only memory, and gives one answer for every failure.
func (r *Runner) ReceiveWebhook(ctx context.Context, req *executorv1.ReceiveWebhookRequest) (*executorv1.ReceiveWebhookResponse, error) {
	t, signed, err := r.verify(req)
	// The trigger or its secret may have been published a moment ago.
	if err != nil && r.awaitRefresh(ctx) {
		t, signed, err = r.verify(req)
	}
	if errors.Is(err, fault.ErrUnavailable) {
		return nil, fault.New(codes.Unavailable, "TRIGGERS_LOADING", "this server has yet to read its triggers; try again shortly")
	}
	if err != nil {
		// Strangers can cause one write a minute, and cannot hide a fresh error behind theirs.
		if t != nil && time.Since(time.UnixMicro(t.notedAt.Load())) > time.Minute {
			t.note(ctx, fault.Refused("SIGNATURE_INVALID", "a request was refused: %v", err))
		}
		return nil, fault.New(codes.Unauthenticated, "SIGNATURE_INVALID", "no webhook at this address accepts the request's signature and timestamp")
	}
	if !r.starting.Take(t.workspace, 1) {
		return nil, fault.TurnedAway(fault.ReasonOverloaded, time.Second, "the server has no room for more of this workspace's webhooks; try again shortly")
	}
	defer r.starting.Give(t.workspace, 1)
	event := store.TriggerEvent{Key: "webhook " + signed.ID}
	if signed.Dated {
		event.Remember = redeliveries
	}
	runID, duplicate, err := t.fire(t.acting(ctx), event, func() (*value.Object, error) {
		return t.eventKeys(req.GetHeaders(), req.GetBody(), time.Now())
	})
	return &executorv1.ReceiveWebhookResponse{RunId: runID, Duplicate: duplicate}, err
}

// verify returns the webhook that a request is for, if there is one, and what its signature vouches for.
func (r *Runner) verify(req *executorv1.ReceiveWebhookRequest) (*trigger, signature.Event, error) {
	t, loaded := r.find(req.GetWorkspace(), norm.NFC.String(req.GetTrigger()))
	if !loaded {
		return nil, signature.Event{}, fault.ErrUnavailable
	}
	if t == nil || t.key == nil {
		_, _ = new(signature.Key).Verify(req.GetHeaders(), req.GetBody(), time.Now()) // It takes as long as a real check.
		return nil, signature.Event{}, signature.ErrWrong
	}
	signed, err := t.key.Verify(req.GetHeaders(), req.GetBody(), time.Now())
	return t, signed, err
}

// awaitRefresh reports whether the triggers have been read anew since it was called.
func (r *Runner) awaitRefresh(ctx context.Context) bool {
	select {
	case r.waiting <- struct{}{}:
		defer func() { <-r.waiting }()
	default:
		return false
	}
	r.mu.RLock()
	refreshed := r.refreshed
	r.mu.RUnlock()
	select {
	case r.wake <- struct{}{}:
	default:
	}
	select {
	case <-refreshed:
		return true
	case <-time.After(refreshPatience):
	case <-ctx.Done():
	}
	return false
}
