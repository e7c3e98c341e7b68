package memory

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// turnOverhead is about what a turn takes beside its text.
const turnOverhead = 256

// buffer keeps histories in the process. When it is full, the history that has been idle longest goes, or the oldest turns of the only one.
type buffer struct {
	mu        sync.Mutex
	room      int
	histories *simplelru.LRU[string, []bufferedTurn]
}

type bufferedTurn struct {
	id       string
	messages []byte
}

// Buffer returns a store that holds about maxBytes.
func Buffer(maxBytes int) Store {
	histories, _ := simplelru.NewLRU[string, []bufferedTurn](math.MaxInt, nil) // It refuses only a size below 1.
	return &buffer{room: maxBytes, histories: histories}
}

func (b *buffer) Append(_ context.Context, key Key, id string, turn []Message) error {
	added := bufferedTurn{id, Encode(turn)}
	b.mu.Lock()
	defer b.mu.Unlock()
	turns, _ := b.histories.Get(key.digest())
	if slices.ContainsFunc(turns, func(t bufferedTurn) bool { return t.id == id }) {
		return nil
	}
	b.histories.Add(key.digest(), append(turns, added))
	for b.room -= len(added.messages) + turnOverhead; b.room < 0; {
		idle, turns, _ := b.histories.RemoveOldest()
		if b.release(turns[:1]); b.histories.Len() == 0 && len(turns) > 1 {
			b.histories.Add(idle, slices.Clone(turns[1:]))
		} else {
			b.release(turns[1:])
		}
	}
	return nil
}

func (b *buffer) release(turns []bufferedTurn) {
	for _, turn := range turns {
		b.room += len(turn.messages) + turnOverhead
	}
}

func (b *buffer) Latest(_ context.Context, key Key, limit int, visit func([]Message) bool) error {
	b.mu.Lock()
	turns, _ := b.histories.Get(key.digest())
	b.mu.Unlock()
	for _, stored := range slices.Backward(turns[max(len(turns)-limit, 0):]) {
		if turn, err := Decode(stored.messages); err != nil || !visit(turn) {
			return err
		}
	}
	return nil
}

func (b *buffer) Clear(_ context.Context, key Key) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	turns, _ := b.histories.Peek(key.digest())
	b.release(turns)
	b.histories.Remove(key.digest())
	return nil
}
