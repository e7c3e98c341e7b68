package mirror

import (
	"cmp"
	"slices"
)

// Slots numbers the entries of an index from 0, and knows which are alive and which have a tag.
type Slots struct {
	alive  []bool
	dead   int
	tagged map[string][]int32
}

// Add returns a new slot.
func (s *Slots) Add(tags []string) int32 {
	slot := int32(len(s.alive))
	s.alive = append(s.alive, true)
	if s.tagged == nil {
		s.tagged = map[string][]int32{}
	}
	for _, tag := range tags {
		s.tagged[tag] = append(s.tagged[tag], slot)
	}
	return slot
}

// Kill marks a live slot as deleted.
func (s *Slots) Kill(slot int32) {
	s.alive[slot] = false
	s.dead++
}

// Live is the number of live slots.
func (s *Slots) Live() int { return len(s.alive) - s.dead }

// Worn implements Index.
func (s *Slots) Worn() bool { return s.dead > s.Live() }

// Allowed says for each slot whether it is alive and has all the tags. The caller must not change it.
func (s *Slots) Allowed(tags []string) []bool {
	allowed := s.alive
	for _, tag := range tags {
		narrower := make([]bool, len(allowed))
		for _, slot := range s.tagged[tag] {
			narrower[slot] = allowed[slot]
		}
		allowed = narrower
	}
	return allowed
}

// Scored is a slot with its score.
type Scored struct {
	Slot  int32
	Score float32
}

// Best keeps the highest scores that it is offered.
type Best struct {
	// Limit is how many; at least 1.
	Limit int
	// Tie orders slots with equal scores, so that the outcome does not depend on the order of loading.
	Tie func(a, b int32) int

	kept  []Scored
	floor float32
	full  bool
}

// Offer considers one slot.
func (b *Best) Offer(slot int32, score float32) {
	if !b.full || score >= b.floor {
		b.keep(slot, score)
	}
}

func (b *Best) keep(slot int32, score float32) {
	if b.kept = append(b.kept, Scored{slot, score}); len(b.kept) >= 2*b.Limit {
		b.floor, b.full = b.Sorted()[b.Limit-1].Score, true
	}
}

// Sorted returns those kept, best first.
func (b *Best) Sorted() []Scored {
	slices.SortFunc(b.kept, func(x, y Scored) int {
		if x.Score != y.Score {
			return cmp.Compare(y.Score, x.Score)
		}
		return b.Tie(x.Slot, y.Slot)
	})
	b.kept = b.kept[:min(len(b.kept), b.Limit)]
	return b.kept
}
