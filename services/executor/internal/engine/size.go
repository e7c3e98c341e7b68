package engine

import (
	"sync/atomic"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/value"
)

// deepestValue keeps what nodes build, pass after pass, within what can be read back.
const deepestValue = 1000

// CheckSize refuses a value that is larger or deeper than a node may build.
func (s *Step) CheckSize(v value.Value) error {
	room := s.Limits().ValueBytes
	if !measure(v, &room, deepestValue) && room >= 0 {
		return fault.Invalid("VALUE_TOO_LARGE", "the value is nested more than %d levels deep", deepestValue)
	}
	if room < 0 {
		return expr.TooLarge(s.Limits())
	}
	return nil
}

// Tally returns a function that counts the pieces of a value as they are gathered, and refuses the one
// that passes the limit, before the rest is built. That function is safe for concurrent use.
func (s *Step) Tally() func(piece value.Value) error {
	var used atomic.Int64
	return func(piece value.Value) error {
		if used.Add(int64(s.run().sizeOf(piece))) > int64(s.Limits().ValueBytes) {
			return expr.TooLarge(s.Limits())
		}
		return nil
	}
}

// sizeOf is exact up to the limit on a value.
func (r *Run) sizeOf(v value.Value) int {
	room := r.engine.Limits.ValueBytes
	measure(v, &room, deepestValue)
	return r.engine.Limits.ValueBytes - room
}

// measure takes v's size from room, and stops early, since values share parts and may be far larger than their memory.
func measure(v value.Value, room *int, depth int) bool {
	*room -= 2
	switch v := v.(type) {
	case string:
		*room -= len(v)
	case value.Number:
		*room -= len(v)
	case []value.Value:
		for _, item := range v {
			if depth == 0 || !measure(item, room, depth-1) {
				return false
			}
		}
	case *value.Object:
		for key, item := range v.All() {
			if *room -= len(key); depth == 0 || !measure(item, room, depth-1) {
				return false
			}
		}
	}
	return *room >= 0
}
