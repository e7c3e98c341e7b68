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
	// An input that has not been loaded may be as large as a request. The last one may reach beyond the share.
	largest := d.Engine.Limits.RequestBytes
	count = min(count, (d.inputs.Room(workspace)+largest-1)/largest)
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
	scarce := d.places.Scarce()
	if d.places.Give(workspace, 1); scarce || d.isDraining() {
		nudge(d.freed)
		nudge(d.wakeClaimer)
	}
}

// weigh sets the bytes of input that a run holds. Only whoever prepares or serves the run may call it.
func (o *owned) weigh(bytes int) {
	d := o.driver
	wake := bytes < o.inputBytes && d.inputs.Scarce()
	d.inputs.Force(o.row.Workspace, bytes-o.inputBytes)
	if o.inputBytes = bytes; wake {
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
		if input := run.Spec.GetInput(); input.GetBlob() == "" {
			o.weigh(len(input.GetJson()))
		} else {
			o.weigh(d.Engine.Limits.RequestBytes)
		}
		go o.serve(func() error {
			if run.SignalSeq == 0 { // Somebody waits for the effect of a signal.
				o.Pace(o.ctx)
			}
			return o.load()
		})
	}
}
