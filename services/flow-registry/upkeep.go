package registry

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/services/flow-registry/internal/auditlog"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

const (
	// DefaultAuditRetention is a year.
	DefaultAuditRetention = 365 * 24 * time.Hour

	pruneInterval = 10 * time.Minute
	// withdrawTimeout keeps a database that is down from holding up a stop.
	withdrawTimeout = 2 * time.Second
)

// Join starts what a server does between calls, until leave: it prunes the audit log, and
// tells the other replicas its encryption key, so that none rotates to a key that it lacks.
func (s *Service) Join(ctx context.Context) (leave func() error, err error) {
	replica := rand.Text()
	// A replica with a key file reads any new key from that.
	announces := s.cfg.KeyFile == nil
	if announces {
		if err := s.store.Announce(ctx, replica); err != nil {
			return nil, err
		}
	}
	lasting := context.WithoutCancel(ctx)
	running, stop := context.WithCancel(lasting)
	var chores sync.WaitGroup
	chores.Go(func() {
		s.repeat(running, "prune the audit log", pruneInterval, func() error { return auditlog.Prune(running, s.store, s.cfg.AuditRetention) })
	})
	if announces {
		chores.Go(func() {
			s.repeat(running, "announce the encryption key", store.AnnounceInterval, func() error { return s.store.Announce(running, replica) })
		})
	}
	return func() error {
		stop()
		chores.Wait()
		if announces {
			ctx, cancel := context.WithTimeout(lasting, withdrawTimeout)
			defer cancel()
			_ = s.store.Withdraw(ctx, replica) // Its silence says the same a little later.
		}
		return nil
	}, nil
}

func (s *Service) repeat(ctx context.Context, what string, interval time.Duration, do func() error) {
	for {
		if err := do(); err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "could not "+what, "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}
