package fair

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Rates counts each workspace's calls against its limit.
type Rates struct {
	workspaces *Workspaces

	mu      sync.Mutex
	buckets *lru.Cache[string, *rate.Limiter]
}

// NewRates returns rates at which nothing has been counted yet.
func NewRates(workspaces *Workspaces) *Rates {
	return &Rates{workspaces: workspaces, buckets: cache.NewLRU[string, *rate.Limiter](knownWorkspaces)}
}

// Count counts one call, or returns the fault that refuses it.
func (r *Rates) Count(ctx context.Context, workspace string) error {
	limits, err := r.workspaces.Limits(ctx, workspace)
	perSecond := limits.RequestsPerSecond
	if err != nil || perSecond == 0 {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	bucket, ok := r.buckets.Get(workspace)
	if !ok || bucket.Burst() != perSecond {
		bucket = rate.NewLimiter(rate.Limit(perSecond), perSecond)
		r.buckets.Add(workspace, bucket)
	}
	if bucket.Allow() {
		return nil
	}
	return fault.TurnedAway(fault.ReasonRateExceeded, time.Second/time.Duration(perSecond),
		"the workspace %q may make %d calls a second (its requests_per_second, or else --workspace-requests-per-second)", workspace, perSecond)
}
