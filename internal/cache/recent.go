// Package cache remembers answers from another service for a short time.
package cache

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/headrace-dev/headrace/internal/fault"
)

const loadTimeout = 30 * time.Second

// Recent holds values that are at most a fixed age. Errors are not kept.
type Recent[V any] struct {
	maxAge  time.Duration
	entries *lru.Cache[string, entry[V]]
	loading singleflight.Group
}

type entry[V any] struct {
	value V
	asked time.Time
}

// NewRecent returns a cache of up to size values.
func NewRecent[V any](size int, maxAge time.Duration) *Recent[V] {
	return &Recent[V]{maxAge: maxAge, entries: NewLRU[string, entry[V]](size)}
}

// NewLRU returns a cache that drops the value used longest ago. Size must be positive.
func NewLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	entries, err := lru.New[K, V](size)
	if err != nil {
		panic(err)
	}
	return entries
}

// dropExpired frees what nobody asks for any more, so that a cache of ever new keys stays far below its size.
func (r *Recent[V]) dropExpired() {
	for {
		key, oldest, ok := r.entries.GetOldest()
		if !ok || time.Since(oldest.asked) < r.maxAge {
			return
		}
		r.entries.Remove(key)
	}
}

// Get returns the value for key, loading it once for all who ask at the same time.
func (r *Recent[V]) Get(ctx context.Context, key string, load func(context.Context) (V, error)) (V, error) {
	if found, ok := r.entries.Get(key); ok && time.Since(found.asked) < r.maxAge {
		return found.value, nil
	}
	loaded := r.loading.DoChan(key, func() (_ any, err error) {
		// This is no caller's goroutine, so a panic here would end the process.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		// One caller that hangs up must not fail the others.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
		defer cancel()
		asked := time.Now()
		value, err := load(ctx)
		if err == nil {
			r.entries.Add(key, entry[V]{value, asked})
			r.dropExpired()
		}
		return value, fault.Unanswered(ctx, err)
	})
	select {
	case result := <-loaded:
		value, _ := result.Val.(V)
		return value, result.Err
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
}
