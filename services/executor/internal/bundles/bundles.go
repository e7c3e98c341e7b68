// Package bundles gets the compiled flows that runs are pinned to.
package bundles

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// At most kept bundles stay compiled, and fewer if they have more than keptBytes as they are stored.
	kept, keptBytes = 1024, 16 << 20
	lookupTimeout   = 30 * time.Second
	// saveEvery is well within the day for which the store keeps a bundle that no run has.
	saveEvery = time.Hour
)

// Bundle is a compiled bundle of one workspace.
type Bundle struct {
	Digest string
	*flow.Unit
	encoded []byte
	// savedAt is when this process last saved it, in seconds since 1970.
	savedAt atomic.Int64
}

type key struct{ workspace, name string }

// Cache compiles each bundle once. Its methods act in the workspace of their context.
type Cache struct {
	registry registryv1.LookupServiceClient
	store    *store.Store
	byDigest *cache.Weighted[key, *Bundle]
	byName   *lru.Cache[key, *line]
}

// New returns an empty cache.
func New(registry registryv1.LookupServiceClient, st *store.Store) *Cache {
	return &Cache{registry, st, cache.NewWeighted[key, *Bundle](keptBytes, nil), cache.NewLRU[key, *line](kept)}
}

// line is the callers who want one flow. They share lookups, but only one that began after
// they asked, so that a run never misses a revision that was published before it.
type line struct {
	mu      sync.Mutex
	running bool
	next    *lookup
	digest  string // as last found; only the running lookup uses it
}

type lookup struct {
	done   chan struct{}
	bundle *Bundle
	err    error
}

// Published returns a published flow as it stands now.
func (c *Cache) Published(ctx context.Context, ref string) (*Bundle, error) {
	k := key{auth.From(ctx).Workspace, ref}
	l, ok := c.byName.Get(k)
	if !ok {
		l = &line{}
		c.byName.Add(k, l)
	}
	l.mu.Lock()
	if l.next == nil {
		l.next = &lookup{done: make(chan struct{})}
	}
	mine, first := l.next, !l.running
	l.running = true
	l.mu.Unlock()
	if first {
		c.serve(context.WithoutCancel(ctx), ref, l)
	}
	select {
	case <-mine.done:
		return mine.bundle, mine.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// serve makes the next lookup, and leaves any that has been asked for meanwhile to another goroutine.
func (c *Cache) serve(ctx context.Context, ref string, l *line) {
	l.mu.Lock()
	present := l.next
	l.next = nil
	l.mu.Unlock()
	bounded, cancel := context.WithTimeout(ctx, lookupTimeout)
	last, _ := c.byDigest.Get(key{auth.From(ctx).Workspace, l.digest})
	present.bundle, present.err = c.resolve(bounded, &registryv1.ResolveBundleRequest{Flow: ref}, last)
	present.err = fault.Unanswered(bounded, present.err)
	cancel()
	if present.bundle != nil {
		l.digest = present.bundle.Digest
	}
	close(present.done)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running = l.next != nil; l.running {
		go c.serve(ctx, ref, l)
	}
}

// Inline returns the first flow of a file.
func (c *Cache) Inline(ctx context.Context, source *flowv1.Source, secrets map[string]string) (*Bundle, error) {
	return c.resolve(ctx, &registryv1.ResolveBundleRequest{Source: source, Secrets: secrets}, nil)
}

func (c *Cache) resolve(ctx context.Context, req *registryv1.ResolveBundleRequest, known *Bundle) (*Bundle, error) {
	if known != nil {
		req.KnownDigest = known.Digest
	}
	resolved, err := c.registry.ResolveBundle(ctx, req)
	if err != nil {
		return nil, fault.Relay(err)
	}
	if known != nil && resolved.GetDigest() == known.Digest {
		return known, nil
	}
	return c.compiled(ctx, resolved.GetDigest(), func() ([]byte, error) { return resolved.GetBundle(), nil })
}

// Save stores a bundle for a run that is about to start, unless it has been of late.
func (c *Cache) Save(ctx context.Context, b *Bundle) error {
	if time.Since(time.Unix(b.savedAt.Load(), 0)) > saveEvery {
		if err := c.store.SaveBundle(ctx, auth.From(ctx).Workspace, b.Digest, b.Flow.Name, b.encoded); err != nil {
			return err
		}
		b.savedAt.Store(time.Now().Unix())
	}
	return nil
}

// Saved returns the bundle of a run.
func (c *Cache) Saved(ctx context.Context, digest string) (*Bundle, error) {
	return c.compiled(ctx, digest, func() ([]byte, error) { return c.store.Bundle(ctx, auth.From(ctx).Workspace, digest) })
}

func (c *Cache) compiled(ctx context.Context, digest string, read func() ([]byte, error)) (*Bundle, error) {
	k := key{auth.From(ctx).Workspace, digest}
	if known, ok := c.byDigest.Get(k); ok {
		return known, nil
	}
	encoded, err := read()
	if err != nil {
		return nil, err
	}
	var decoded flowv1.Bundle
	if err := proto.Unmarshal(encoded, &decoded); err != nil {
		return nil, err
	}
	b := &Bundle{Digest: digest, encoded: encoded}
	if b.Unit, err = flow.Compile(&decoded); err != nil {
		return nil, err
	}
	c.byDigest.Add(k, b, min(max(len(encoded), keptBytes/kept), keptBytes/2))
	return b, nil
}
