package driver

import (
	"context"
	"slices"
	"sync"

	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const largestGroup = 256

// writer groups the commits of many runs. Nothing waits for a group to fill: it is whatever gathered during the last one.
// Workspaces fill it in turn, so one's backlog does not stand in front of another's commit.
type writer struct {
	driver *Driver

	mu      sync.Mutex
	queue   fair.Queue[*owned]
	working int
}

func (w *writer) add(o *owned) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue.Push(o.row.Workspace, o); w.working < w.driver.Store.Writers() {
		w.working++
		go w.work()
	}
}

func (w *writer) work() {
	for {
		w.mu.Lock()
		count := min(w.queue.Len(), largestGroup)
		group := make([]*owned, count)
		for i := range group {
			group[i], _ = w.queue.Pop(nil)
		}
		if count == 0 {
			w.working--
		}
		if w.mu.Unlock(); count == 0 {
			return
		}
		w.commit(group)
	}
}

func (w *writer) commit(group []*owned) {
	d := w.driver
	commits, owners := make([]*store.Commit, len(group)), make(map[*store.Commit]*owned, len(group))
	for i, o := range group {
		if commits[i] = o.take(); commits[i] != nil {
			owners[commits[i]] = o
		}
	}
	open := slices.DeleteFunc(slices.Clone(commits), func(c *store.Commit) bool { return c == nil })
	err := outage.Outlast(d.alive, func() error {
		open = slices.DeleteFunc(open, func(c *store.Commit) bool {
			c.Err = context.Cause(owners[c].ctx)
			return c.Err != nil
		})
		if len(open) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(d.alive, d.cfg.Lease)
		defer cancel()
		return d.commit(ctx, open)
	})
	for i := 0; err != nil && i < len(open); i++ {
		open[i].Err = err
	}
	for i, o := range group {
		o.settle(commits[i])
	}
}
