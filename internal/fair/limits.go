package fair

import (
	"cmp"
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
)

const (
	// limitsDelay is how long a changed limit may take to apply.
	limitsDelay = 2 * time.Second
	// registryPatience is how long a call is held up for a registry that does not answer.
	registryPatience = time.Second
	knownWorkspaces  = 10_000
)

// Limits is what one workspace may use. 0 means no limit.
type Limits struct {
	RequestsPerSecond, RunningRuns, QueuedRuns int
}

// Workspaces knows the limits of each workspace.
type Workspaces struct {
	registry registryv1.LookupServiceClient
	defaults Limits
	recent   *cache.Recent[Limits]
	last     *lru.Cache[string, Limits]
}

// NewWorkspaces asks registry for limits, and fills in those that are not set from defaults.
func NewWorkspaces(registry registryv1.LookupServiceClient, defaults Limits) *Workspaces {
	return &Workspaces{registry, defaults, cache.NewRecent[Limits](knownWorkspaces, limitsDelay), cache.NewLRU[string, Limits](knownWorkspaces)}
}

// Limits returns a workspace's limits. While the registry is down they are the last that it gave, or else the defaults.
func (w *Workspaces) Limits(ctx context.Context, workspace string) (Limits, error) {
	return w.recent.Get(ctx, workspace, func(ctx context.Context) (Limits, error) {
		// Without a principal, the workspace's own load cannot have this call refused.
		ctx, cancel := context.WithTimeout(auth.With(ctx, auth.Principal{}), registryPatience)
		defer cancel()
		found, err := w.registry.GetWorkspace(ctx, &registryv1.GetWorkspaceRequest{Name: workspace})
		if last, known := w.last.Get(workspace); err != nil && known {
			return last, nil
		}
		own := found.GetLimits()
		limits := Limits{
			RequestsPerSecond: cmp.Or(int(own.GetRequestsPerSecond()), w.defaults.RequestsPerSecond),
			RunningRuns:       cmp.Or(int(own.GetMaxRunningRuns()), w.defaults.RunningRuns),
			QueuedRuns:        cmp.Or(int(own.GetMaxQueuedRuns()), w.defaults.QueuedRuns),
		}
		w.last.Add(workspace, limits)
		return limits, nil
	})
}
