// Package fair divides what a process has among workspaces, so that none can take all of it.
package fair

import "sync"

// spareOneIn says that a workspace must leave one unit free for every so many that it holds.
// Alone it gets eight ninths, and several that want all they can get end up with equal parts.
const spareOneIn = 8

// Shares counts the units of something that each workspace holds. It is safe for concurrent use.
type Shares struct {
	mu             sync.Mutex
	capacity, used int
	held           map[string]int
}

// NewShares returns capacity units, all free.
func NewShares(capacity int) *Shares {
	return &Shares{capacity: capacity, held: map[string]int{}}
}

// room is how many more units a workspace may take. The last one goes only to a workspace that has none.
func (s *Shares) room(workspace string) int {
	free, held := s.capacity-s.used, s.held[workspace]
	if held == 0 && free == 1 {
		return 1
	}
	return max(0, (spareOneIn*free-held)/(spareOneIn+1))
}

func (s *Shares) add(workspace string, count int) {
	s.used += count
	if s.held[workspace] += count; s.held[workspace] == 0 {
		delete(s.held, workspace)
	}
}

// Take takes count units, or reports false and takes none.
func (s *Shares) Take(workspace string, count int) bool { return s.Grow(workspace, 0, count, count) }

// Grow is Take for something that has held units and needs rest more. It takes the next count of those only if all would fit.
func (s *Shares) Grow(workspace string, held, count, rest int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// What is larger than any share would otherwise never pass.
	fits := rest <= s.room(workspace) || s.used == held
	if fits {
		s.add(workspace, count)
	}
	return fits
}

// TakeUpTo takes as many of count units as the workspace may have, and returns how many that is.
func (s *Shares) TakeUpTo(workspace string, count int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count = min(count, s.room(workspace))
	s.add(workspace, count)
	return count
}

// Force takes count units, even beyond the capacity.
func (s *Shares) Force(workspace string, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(workspace, count)
}

// Give returns units that were taken.
func (s *Shares) Give(workspace string, count int) { s.Force(workspace, -count) }

// Room is how many more units a workspace may take.
func (s *Shares) Room(workspace string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.room(workspace)
}

// Scarce reports whether a workspace may be without room. None is before half of all units are taken.
func (s *Shares) Scarce() bool { return 2*s.Used() >= s.capacity }

// Capacity is how many units there are.
func (s *Shares) Capacity() int { return s.capacity }

// Used is how many units all workspaces hold.
func (s *Shares) Used() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}
