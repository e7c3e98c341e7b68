package cache

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Shelf holds values between uses, for a short time and up to a weight. Whoever takes a value is its only user.
type Shelf[V any] struct {
	capacity int
	maxAge   time.Duration

	mu     sync.Mutex
	weight int
	values *simplelru.LRU[string, *shelved[V]]
}

type shelved[V any] struct {
	value  V
	weight int
	expiry *time.Timer
}

// NewShelf returns an empty shelf.
func NewShelf[V any](capacity int, maxAge time.Duration) *Shelf[V] {
	s := &Shelf[V]{capacity: capacity, maxAge: maxAge}
	s.values, _ = simplelru.NewLRU(math.MaxInt, func(_ string, gone *shelved[V]) { // It refuses only a size below 1.
		s.weight -= gone.weight
		gone.expiry.Stop()
	})
	return s
}

// Put replaces the value of key, and makes room by dropping the oldest. A value that outweighs the shelf is not kept.
func (s *Shelf[V]) Put(key string, value V, weight int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values.Remove(key); weight > s.capacity {
		return
	}
	for s.weight+weight > s.capacity {
		s.values.RemoveOldest()
	}
	// A stopped timer may keep its function for a while, so that must not hold the value. At worst it drops the next one early.
	s.values.Add(key, &shelved[V]{value, weight, time.AfterFunc(s.maxAge, func() { s.Take(key) })})
	s.weight += weight
}

// Take removes the value of key and returns it, or the zero value.
func (s *Shelf[V]) Take(key string) (value V) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found, ok := s.values.Peek(key); ok {
		value = found.value
		s.values.Remove(key)
	}
	return value
}
