// Package mirror keeps indexes in memory in step with rows in SQL.
//
// Each write raises its knowledge base's generation under a row lock, and stamps the rows that it changes. A deleted
// row stays as a tombstone for Horizon generations. One query for the rows after a generation therefore gives every
// change since, from one snapshot, whichever process made it.
package mirror

import (
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/headrace-dev/headrace/internal/cache"
)

const (
	// Horizon is how many generations a tombstone must be kept.
	Horizon = 1000
	// held is how many indexes stay in memory.
	held = 256
)

// Index is what a Cache holds.
type Index interface {
	// Worn reports whether it holds so much that was deleted that it should be built again.
	Worn() bool
}

// Load applies the rows after a generation to an index, and returns the newest generation among them.
type Load[T Index] func(ctx context.Context, index T, after int64) (int64, error)

// Cache holds the indexes that were used last.
type Cache[T Index] struct {
	entries *lru.Cache[string, *entry[T]]
	empty   func() T
}

type entry[T Index] struct {
	mu         sync.RWMutex
	index      T
	generation int64
}

// New returns a cache whose indexes start as empty makes them.
func New[T Index](empty func() T) *Cache[T] {
	return &Cache[T]{entries: cache.NewLRU[string, *entry[T]](held), empty: empty}
}

// Read calls read, which must change nothing, with an index that has reached at least the generation head.
func (c *Cache[T]) Read(ctx context.Context, key string, head int64, load Load[T], read func(T)) error {
	e := c.entry(key)
	for !e.readAt(head, read) {
		// A caller with a short deadline must not throw away a long load again and again.
		if err := c.catchUp(context.WithoutCancel(ctx), e, head, load); err != nil {
			return err
		}
	}
	return nil
}

// Begin starts to load an index that is not in memory, and returns at once. Whatever goes wrong is left for Read to meet.
func (c *Cache[T]) Begin(ctx context.Context, key string, head int64, load Load[T]) {
	if c.entries.Contains(key) {
		return
	}
	e := c.entry(key)
	go func() {
		defer func() { _ = recover() }()
		_ = c.catchUp(context.WithoutCancel(ctx), e, head, load)
	}()
}

func (c *Cache[T]) entry(key string) *entry[T] {
	e, ok := c.entries.Get(key)
	if !ok {
		e = &entry[T]{index: c.empty()}
		if earlier, raced, _ := c.entries.PeekOrAdd(key, e); raced {
			e = earlier
		}
	}
	return e
}

// Forget frees an index.
func (c *Cache[T]) Forget(key string) { c.entries.Remove(key) }

func (e *entry[T]) readAt(head int64, read func(T)) bool {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.generation >= head {
		read(e.index)
	}
	return e.generation >= head
}

func (c *Cache[T]) catchUp(ctx context.Context, e *entry[T], head int64, load Load[T]) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.generation < head {
		after := e.generation
		newest, err := load(ctx, e.index, after)
		e.generation = max(head, newest)
		if err != nil || after > 0 && (e.generation-after >= Horizon || e.index.Worn()) {
			e.index, e.generation = c.empty(), 0
		}
		if err != nil {
			return err
		}
	}
	return nil
}
