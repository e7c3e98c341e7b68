package driver

import (
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// A run that wakes again and again would read its whole journal each time, so its executor keeps it for a while.
const (
	restingBytes = 128 << 20
	restingFor   = time.Minute
	// shortJournal is how many events are read again in about the time of a commit.
	shortJournal = 100
)

// resting is a run as it stood when this executor gave it up. The database alone decides who drives it next.
type resting struct {
	run                           *engine.Run
	epoch, committed, signalsSeen int64
	inputBytes                    int
}

// rest keeps a run that has just been released, unless its journal is short or it has never been woken.
func (o *owned) rest(status *store.Status) {
	o.mu.Lock()
	committed := o.committed
	o.mu.Unlock()
	if !store.Ended(status.State) && o.row.Epoch > 1 && committed > shortJournal && o.run.Rest(committed) {
		o.driver.resting.Put(o.row.ID, &resting{o.run, o.row.Epoch, committed, o.signalsSeen.Load(), o.inputBytes}, o.run.Weight(o.inputBytes))
		o.driver.keep(o.row.Workspace, o.row.ID)
	}
}

// wake reports whether the run was resting here, and has had no other owner since. Each claim is an epoch.
func (o *owned) wake() bool {
	kept := o.driver.resting.Take(o.row.ID)
	if kept == nil || kept.epoch+1 != o.row.Epoch {
		return false
	}
	o.run, o.committed = kept.run, kept.committed
	o.signalsSeen.Store(kept.signalsSeen)
	o.weigh(kept.inputBytes)
	o.run.Resume(o.ctx, o.halt, o)
	return true
}
