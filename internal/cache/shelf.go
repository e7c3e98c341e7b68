package cache

import "time"

// Shelf holds values between uses, for a short time and up to a weight. Whoever takes a value is its only user.
type Shelf[V any] struct {
	maxAge time.Duration
	values *Weighted[string, shelved[V]]
}

type shelved[V any] struct {
	value  V
	expiry *time.Timer
}

// NewShelf returns an empty shelf.
func NewShelf[V any](capacity int, maxAge time.Duration) *Shelf[V] {
	return &Shelf[V]{maxAge, NewWeighted[string](capacity, func(gone shelved[V]) { gone.expiry.Stop() })}
}

// Put replaces the value of key, and makes room by dropping the oldest. A value that outweighs the shelf is not kept.
func (s *Shelf[V]) Put(key string, value V, weight int) {
	// A stopped timer may keep its function for a while, so that must not hold the value. At worst it drops the next one early.
	expiry := time.AfterFunc(s.maxAge, func() { s.Take(key) })
	if !s.values.Add(key, shelved[V]{value, expiry}, weight) {
		expiry.Stop()
	}
}

// Take removes the value of key and returns it, or the zero value.
func (s *Shelf[V]) Take(key string) V { return s.values.Take(key).value }
