package driver

import (
	"strings"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/notify"
)

const (
	knownKeepers = 1024
	// keeperPatience is how long a run that has been signalled is left to the executor with which it rests.
	keeperPatience = 100 * time.Millisecond
)

// keeper says where a run was last put to rest. It is a hint: a wrong one costs keeperPatience.
type keeper struct {
	since time.Time
	// workspace is set if that was here, and fallback if it was not.
	workspace string
	fallback  *time.Timer
}

// keep tells the other executors that a run rests here.
func (d *Driver) keep(workspace, runID string) {
	if !d.cfg.OneShot {
		d.noteKeeper(runID, keeper{workspace: workspace})
		d.Bus.TellOwner(runID+" "+d.lease.Load().id, notify.Resting)
	}
}

func (d *Driver) hearOfKeeper(message string) {
	if runID, executor, _ := strings.Cut(message, " "); executor != d.lease.Load().id && !d.cfg.OneShot {
		fallback := time.AfterFunc(time.Hour, func() { nudge(d.wakeClaimer) })
		fallback.Stop()
		d.noteKeeper(runID, keeper{fallback: fallback})
	}
}

func (d *Driver) noteKeeper(runID string, k keeper) {
	if last, _ := d.keepers.Peek(runID); last.fallback != nil {
		last.fallback.Stop() // The run has been taken up.
	}
	k.since = time.Now()
	d.keepers.Add(runID, k)
}

// leaveToKeeper reports whether a signalled run rests with another executor, which has then been told.
func (d *Driver) leaveToKeeper(runID string) bool {
	k, _ := d.keepers.Peek(runID)
	if k.fallback == nil || time.Since(k.since) > restingFor {
		return false
	}
	// A later signal does not put off the claim for an earlier one by more than the claimer's own interval.
	k.fallback.Reset(keeperPatience)
	d.Bus.TellOwner(runID, notify.Signalled)
	return true
}

// claimIfKept claims a run that rests here, and that another executor has signalled. It does not block.
func (d *Driver) claimIfKept(runID string) {
	if k, _ := d.keepers.Peek(runID); k.workspace != "" && time.Since(k.since) <= restingFor {
		go d.claimRun(d.alive, k.workspace, runID)
	}
}
