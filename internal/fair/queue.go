package fair

import "container/list"

// Queue gives out the items of each workspace in order, and the workspaces in turn.
// The zero Queue is empty. It is not safe for concurrent use.
type Queue[T any] struct {
	lines map[string]*line
	turns list.List
	count int
}

type line struct {
	workspace string
	items     list.List
	turn      *list.Element
}

// Ticket names an item in a Queue.
type Ticket struct {
	line *line
	item *list.Element
}

// Len is the number of items.
func (q *Queue[T]) Len() int { return q.count }

// Push adds an item behind the others of its workspace.
func (q *Queue[T]) Push(workspace string, item T) Ticket {
	l := q.lines[workspace]
	if l == nil {
		if q.lines == nil {
			q.lines = map[string]*line{}
		}
		l = &line{workspace: workspace}
		l.turn, q.lines[workspace] = q.turns.PushBack(l), l
	}
	q.count++
	return Ticket{l, l.items.PushBack(item)}
}

// Pop removes the first item of the next workspace that may have a turn. A nil may allows all.
func (q *Queue[T]) Pop(may func(workspace string) bool) (item T, ok bool) {
	for turn := q.turns.Front(); turn != nil; turn = turn.Next() {
		if l := turn.Value.(*line); may == nil || may(l.workspace) {
			first := l.items.Front()
			q.turns.MoveToBack(turn)
			q.Remove(Ticket{l, first})
			return first.Value.(T), true
		}
	}
	return item, false
}

// Remove takes an item out, and reports false if it had left already.
func (q *Queue[T]) Remove(t Ticket) bool {
	before := t.line.items.Len()
	if t.line.items.Remove(t.item); t.line.items.Len() == before {
		return false
	}
	if q.count--; before == 1 {
		q.turns.Remove(t.line.turn)
		delete(q.lines, t.line.workspace)
	}
	return true
}
