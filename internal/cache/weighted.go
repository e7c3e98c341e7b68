package cache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Weighted holds values up to a weight in all, and makes room by dropping those used longest ago.
type Weighted[K comparable, V any] struct {
	capacity int

	mu     sync.Mutex
	weight int
	values *simplelru.LRU[K, weighed[V]]
}

type weighed[V any] struct {
	value  V
	weight int
}

// NewWeighted returns an empty cache. gone, which may be nil, hears of each value that leaves it, and must not use it.
func NewWeighted[K comparable, V any](capacity int, gone func(V)) *Weighted[K, V] {
	w := &Weighted[K, V]{capacity: capacity}
	w.values, _ = simplelru.NewLRU(math.MaxInt, func(_ K, left weighed[V]) { // It refuses only a size below 1.
		if w.weight -= left.weight; gone != nil {
			gone(left.value)
		}
	})
	return w
}

// Add replaces the value of key. A value that outweighs the cache is not kept.
func (w *Weighted[K, V]) Add(key K, value V, weight int) (kept bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.values.Remove(key); weight > w.capacity {
		return false
	}
	for w.weight+weight > w.capacity {
		w.values.RemoveOldest()
	}
	w.values.Add(key, weighed[V]{value, weight})
	w.weight += weight
	return true
}

// Get returns the value of key, which counts as a use.
func (w *Weighted[K, V]) Get(key K) (V, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found, ok := w.values.Get(key)
	return found.value, ok
}

// Take removes the value of key and returns it, or the zero value.
func (w *Weighted[K, V]) Take(key K) V {
	w.mu.Lock()
	defer w.mu.Unlock()
	found, _ := w.values.Peek(key)
	w.values.Remove(key)
	return found.value
}
