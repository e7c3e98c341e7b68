package policy

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
)

// longestQueue is how long a call waits for its turn when no other model is left.
const longestQueue = 5 * time.Minute

type gateKey struct {
	workspace, connection  string
	concurrency, perMinute int
}

// gate applies a connection's limits. Either may be nil, and so is the gate of a connection without any.
type gate struct {
	places chan struct{}
	starts *rate.Limiter
}

func (p *Policy) gateOf(ctx context.Context, m *route.Model) *gate {
	conn := m.Endpoint.Connection
	if conn.MaxConcurrency == 0 && conn.RequestsPerMinute == 0 {
		return nil
	}
	return held(p.gates, gateKey{auth.From(ctx).Workspace, conn.Name, conn.MaxConcurrency, conn.RequestsPerMinute}, func() *gate {
		g := &gate{}
		if conn.MaxConcurrency > 0 {
			g.places = make(chan struct{}, conn.MaxConcurrency)
		}
		if conn.RequestsPerMinute > 0 {
			g.starts = rate.NewLimiter(rate.Limit(conn.RequestsPerMinute)/60, max(1, conn.RequestsPerMinute/60))
		}
		return g
	})
}

// enter waits for the call's turn. If it succeeds, during must follow.
func (g *gate) enter(ctx context.Context, m *route.Model, mayPutOff bool) error {
	if g == nil {
		return nil
	}
	patience := longestQueue
	if mayPutOff {
		patience = briefPause
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch limit := g.wait(waiting); {
	case limit == "":
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case mayPutOff:
		return errPutOff
	default:
		return m.Endpoint.Fault(m.ID, provider.RateLimited, "too many calls are waiting under the connection's %s", limit)
	}
}

// wait names the limit that could not be passed in time, if any.
func (g *gate) wait(ctx context.Context) (limit string) {
	if g.places != nil {
		select {
		case g.places <- struct{}{}:
		case <-ctx.Done():
			return "max_concurrency"
		}
	}
	if g.starts != nil && g.starts.Wait(ctx) != nil {
		g.leave()
		return "requests_per_minute"
	}
	return ""
}

func (g *gate) during(try Try, m *route.Model) (final bool, err error) {
	defer g.leave()
	return try(m)
}

func (g *gate) leave() {
	if g != nil && g.places != nil {
		<-g.places
	}
}
