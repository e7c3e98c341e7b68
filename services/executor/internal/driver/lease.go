package driver

import (
	"context"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	beatsPerLease = 5
	// unsettledLeases is for how long an executor that has outlived a lease counts no takeovers.
	unsettledLeases = 30
)

// lease is one identity under which runs are owned. It is never renewed once it has run out.
type lease struct {
	id string
	// ctx ends, and halts every run, a beat before the database would take the lease for expired.
	ctx    context.Context
	lose   context.CancelCauseFunc
	expiry *time.Timer
	// excusesUntil ends the time in which a run that is found cut short is not blamed for it.
	excusesUntil time.Time
}

func (d *Driver) safeFor(renewed time.Time) time.Duration {
	return d.cfg.Lease - d.cfg.Lease/beatsPerLease - time.Since(renewed)
}

func (d *Driver) join(ctx context.Context) error {
	l, began := &lease{id: store.NewID()}, time.Now()
	if err := d.Store.Join(ctx, l.id, d.cfg.Lease); err != nil {
		return err
	}
	// Where leases run out though nobody died, the database or the machines are at fault, and a lost lease says nothing
	// about a run. One that does bring executors down is still counted, since the next process starts with no excuse.
	if d.lease.Load() != nil {
		l.excusesUntil = began.Add(unsettledLeases * d.cfg.Lease)
	}
	l.ctx, l.lose = context.WithCancelCause(d.alive)
	l.expiry = time.AfterFunc(d.safeFor(began), func() { l.lose(errLeaseLost) })
	d.lease.Store(l)
	return nil
}

func (d *Driver) keepLease() {
	interval := d.cfg.Lease / beatsPerLease
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var strays map[store.Holding]bool
	for {
		select {
		case <-ticker.C:
		case <-d.alive.Done():
			d.lease.Load().expiry.Stop()
			return
		}
		ctx, cancel := context.WithTimeout(d.alive, 2*interval)
		err := d.beat(ctx)
		if err == nil {
			strays, err = d.reconcile(ctx, strays)
		}
		if cancel(); err != nil && d.alive.Err() == nil {
			d.Log.Warn("heartbeat failed", "error", err)
		}
	}
}

func (d *Driver) beat(ctx context.Context) error {
	l, began := d.lease.Load(), time.Now()
	if l.ctx.Err() == nil {
		renewed, err := d.Store.Heartbeat(ctx, l.id, d.cfg.Lease)
		if err != nil {
			return err
		}
		if renewed && l.expiry.Reset(d.safeFor(began)) {
			return nil
		}
		l.lose(errLeaseLost)
	}
	d.Log.Warn("the lease ran out, so this executor's runs will be taken over", "executor", l.id)
	if err := d.Store.Leave(ctx, l.id); err != nil {
		return err
	}
	return d.join(ctx)
}

// reconcile makes up for lost messages and lost answers. A stray is a run that the database gives to this
// executor and that is not here; one that was a stray at the previous beat too is given up.
func (d *Driver) reconcile(ctx context.Context, before map[store.Holding]bool) (map[store.Holding]bool, error) {
	holdings, err := d.Store.Holdings(ctx, d.lease.Load().id)
	strays := map[store.Holding]bool{}
	for _, h := range holdings {
		switch o := d.find(h.ID); {
		case o != nil && h.SignalSeq > o.signalsSeen.Load():
			o.checkInbox()
		case o == nil && before[h] && err == nil:
			err = d.Store.Abandon(ctx, &store.Run{ID: h.ID, Epoch: h.Epoch}, 0)
		case o == nil:
			strays[h] = true
		}
	}
	return strays, err
}
