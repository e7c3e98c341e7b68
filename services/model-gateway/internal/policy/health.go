package policy

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
)

const (
	// The breaker opens after failuresToOpen failures of the server in a row, and then lets one call through in each probeInterval.
	failuresToOpen = 5
	probeInterval  = 10 * time.Second
	// longestHold bounds how long one Retry-After keeps a model at the end of the line.
	longestHold = 5 * time.Minute
)

type healthKey struct{ workspace, model, host string }

// health is one model's circuit breaker, and its latest Retry-After.
type health struct {
	mu        sync.Mutex
	failures  int
	nextProbe time.Time
	notBefore time.Time
}

func (p *Policy) healthOf(ctx context.Context, m *route.Model) *health {
	return held(p.health, healthKey{auth.From(ctx).Workspace, m.Name, m.Endpoint.Connection.BaseURL.Host}, func() *health { return &health{} })
}

// held returns the one value for key, which fresh makes if there is none.
func held[K comparable, V any](values *lru.Cache[K, V], key K, fresh func() V) V {
	if v, ok := values.Get(key); ok {
		return v
	}
	v := fresh()
	if earlier, ok, _ := values.PeekOrAdd(key, v); ok {
		return earlier
	}
	return v
}

// admit returns what is left of a Retry-After, and whether the breaker is closed or this call is its probe.
func (h *health) admit() (pause time.Duration, sound bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if sound = h.failures < failuresToOpen; !sound && !now.Before(h.nextProbe) {
		sound, h.nextProbe = true, now.Add(probeInterval)
	}
	if h.notBefore.After(now) {
		pause = h.notBefore.Sub(now)
	}
	return pause, sound
}

// record notes how a call ended, and reports whether the breaker is open.
func (h *health) record(err error) (open bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.failures = 0
		return false
	}
	if provider.Unhealthy(err) {
		h.failures, h.nextProbe = h.failures+1, time.Now().Add(probeInterval)
	}
	if wait := provider.RetryAfter(err); wait > 0 && provider.Retryable(err) {
		h.notBefore = time.Now().Add(min(wait, longestHold))
	}
	return h.failures >= failuresToOpen
}
