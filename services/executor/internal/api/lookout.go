package api

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

const (
	// gathering is how long a question waits for others to share its query.
	gathering    = 50 * time.Millisecond
	lookPatience = 10 * time.Second
)

// Lookout reads how far runs have come, for followers who have heard nothing for a while. However many
// those are, it makes a few queries a second, on one connection, and so starves no commit or key check.
type Lookout struct {
	// Marks is the store's.
	Marks func(ctx context.Context, ids []string) (map[string]store.Mark, error)

	mu      sync.Mutex
	asked   map[string][]chan<- store.Mark
	looking bool
}

// ask returns a channel that gets the run's mark once, or the zero mark if it cannot be read.
func (l *Lookout) ask(runID string) <-chan store.Mark {
	answer := make(chan store.Mark, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asked == nil {
		l.asked = map[string][]chan<- store.Mark{}
	}
	l.asked[runID] = append(l.asked[runID], answer)
	if !l.looking {
		l.looking = true
		go l.look()
	}
	return answer
}

func (l *Lookout) look() {
	for {
		time.Sleep(gathering)
		l.mu.Lock()
		asked := l.asked
		l.asked, l.looking = nil, len(asked) > 0
		if l.mu.Unlock(); len(asked) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), lookPatience)
		marks, _ := l.Marks(ctx, slices.Collect(maps.Keys(asked))) // Each follower then reads for itself, and meets the error.
		cancel()
		for id, answers := range asked {
			for _, answer := range answers {
				answer <- marks[id]
			}
		}
	}
}
