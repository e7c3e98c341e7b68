package driver

import "github.com/headrace-dev/headrace/services/executor/internal/store"

// reserve takes up to count places for a workspace's runs under the present lease. Each must be given back.
func (d *Driver) reserve(workspace string, count int) (*lease, int) {
	l := d.lease.Load()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed || l.ctx.Err() != nil {
		return l, 0
	}
	return l, d.places.TakeUpTo(workspace, count)
}

// reserveAnyway takes one place however many are taken, unless the driver can take no run at all.
func (d *Driver) reserveAnyway(workspace string) (*lease, bool) {
	l := d.lease.Load()
	d.mu.Lock()
	defer d.mu.Unlock()
	open := !d.closed && l.ctx.Err() == nil
	if open {
		d.places.Force(workspace, 1)
	}
	return l, open
}

// free gives a place back, and tells those who may have been waiting for one.
func (d *Driver) free(workspace string) {
	// No workspace's share is used up before half of all places are.
	scarce := 2*d.places.Used() >= d.cfg.MaxRuns
	if d.places.Give(workspace, 1); scarce || d.isDraining() {
		nudge(d.freed)
		nudge(d.wakeClaimer)
	}
}

func (d *Driver) full() bool { return d.places.Used() >= d.cfg.MaxRuns }

// resume drives the runs that a claim gave, and gives back the places that it did not fill.
func (d *Driver) resume(l *lease, workspace string, places int, runs []*store.Run, limited bool) {
	if places > len(runs) {
		d.places.Give(workspace, places-len(runs))
		nudge(d.freed)
	}
	for _, run := range runs {
		o := d.own(l, run)
		o.limited = limited
		go o.serve(func() error {
			if run.SignalSeq == 0 { // Somebody waits for the effect of a signal.
				o.Pace(o.ctx)
			}
			return o.load()
		})
	}
}
