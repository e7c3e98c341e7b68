package flowtest

import "github.com/headrace-dev/headrace/internal/flow/tree"

// Script is what a test gives one node, in the order of use. A nil script is empty.
type Script[T any] struct {
	At tree.Place
	// Path names the node through the subflows and agents around it.
	Path  string
	Items []T

	places []tree.Place
	// repeats says that it was written as one item, which serves every time.
	repeats bool
	used    int
}

// Scripts holds a turn's scripts of one sort, in file order.
type Scripts[T any] []*Script[T]

// Of returns a node's script, or nil.
func (all Scripts[T]) Of(path string) *Script[T] {
	for _, s := range all {
		if s.Path == path {
			return s
		}
	}
	return nil
}

// Peek returns the next item and its place, if there is one.
func (s *Script[T]) Peek() (item T, at tree.Place, ok bool) {
	switch {
	case s == nil:
	case s.repeats:
		return s.Items[0], s.places[0], true
	case s.used < len(s.Items):
		return s.Items[s.used], s.places[s.used], true
	}
	return item, at, false
}

// Take is Peek, and uses the item.
func (s *Script[T]) Take() (item T, at tree.Place, ok bool) {
	if item, at, ok = s.Peek(); ok {
		s.used++
	}
	return item, at, ok
}

// unused reports what was never taken. why says what became of a node.
func (all Scripts[T]) unused(what string, why func(path string) string) (problems []Problem) {
	for _, s := range all {
		if s.used == 0 {
			problems = append(problems, ProblemAt(s.At, "the %s for %q was never used: %s", what, s.Path, why(s.Path)))
		} else if s.used < len(s.Items) {
			problems = append(problems, ProblemAt(s.places[s.used], "only %d of the %d %ss for %q were used; remove the rest", s.used, len(s.Items), what, s.Path))
		}
	}
	return problems
}
