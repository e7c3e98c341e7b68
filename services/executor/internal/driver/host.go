package driver

import (
	"context"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// Keep implements engine.Host.
func (o *owned) Keep(json []byte) (payload *journal.Payload, err error) {
	err = outage.Outlast(o.ctx, func() error {
		payload, err = o.driver.Store.Keep(o.ctx, o.row.Workspace, o.row.ID, json)
		return err
	})
	return payload, err
}

// Fetch implements engine.Host.
func (o *owned) Fetch(payload *journal.Payload) (json []byte, err error) {
	err = outage.Outlast(o.ctx, func() error {
		json, err = o.driver.Store.Fetch(o.ctx, payload)
		return err
	})
	return json, err
}

// Pace implements engine.Host.
func (o *owned) Pace(ctx context.Context) { o.member.Turn(ctx, o.driver.draining) }

// Send implements engine.Host.
func (o *owned) Send(piece *journal.TextPiece) {
	o.driver.Bus.SendText(o.row.ID, piece)
}

// Expire implements engine.Host.
func (o *owned) Expire(approvalID string) {
	err := outage.Outlast(o.ctx, func() error {
		return o.driver.Store.Decide(o.ctx, o.row.Workspace, &journal.Decision{ApprovalId: approvalID, State: executorv1.Approval_EXPIRED})
	})
	if err != nil && fault.Reason(err) == "" {
		o.halt(err)
	}
	o.checkInbox()
}

// checkInbox has the inbox read soon. Calls that come before that reading begins share it.
func (o *owned) checkInbox() {
	if !o.inboxWanted.Swap(true) && o.loaded.Load() {
		go func() {
			if err := o.readInbox(); err != nil {
				o.halt(err)
			}
		}()
	}
}

func (o *owned) readInbox() error {
	o.inbox.Lock()
	defer o.inbox.Unlock()
	o.inboxWanted.Store(false)
	if o.ctx.Err() != nil {
		return nil
	}
	var inbox store.Inbox
	err := outage.Outlast(o.ctx, func() (err error) {
		inbox, err = o.driver.Store.Inbox(o.ctx, o.row.ID, o.signalsSeen.Load())
		return err
	})
	if err != nil {
		return err
	}
	for _, decision := range inbox.Decisions {
		o.run.Decide(decision)
	}
	if inbox.Cancelled {
		o.run.Abort(executorv1.Run_CANCELLED, "CANCELLED", "the run was cancelled")
	}
	o.signalsSeen.Store(inbox.SignalSeq)
	return nil
}
