package fair

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestNoWorkspaceTakesTheLastUnitBesideOthersOfItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for capacity := 1; capacity < 200; capacity++ {
		shares, held := NewShares(capacity), map[string]int{}
		for range 100 {
			workspace, before := strconv.Itoa(random.IntN(3)), shares.Used()
			if random.IntN(3) == 0 {
				count := random.IntN(held[workspace] + 1)
				shares.Give(workspace, count)
				held[workspace] -= count
				continue
			}
			got := shares.TakeUpTo(workspace, 1+random.IntN(capacity))
			if got == 0 && held[workspace] == 0 && before < capacity {
				t.Fatalf("of %d, a workspace got nothing beside %v", capacity, held)
			}
			if held[workspace] += got; shares.Used() > capacity || got > 0 && shares.Used() == capacity && held[workspace] > 1 {
				t.Fatalf("of %d, %s took %d, making %v", capacity, workspace, got, held)
			}
		}
	}
}

func TestGreedyWorkspacesEndUpEqual(t *testing.T) {
	shares := NewShares(9000)
	first := shares.TakeUpTo("first", 9000)
	if first != 8000 {
		t.Fatalf("alone, a workspace got %d of 9000", first)
	}
	second := 0
	for range 9000 {
		shares.Give("first", 1)
		first += shares.TakeUpTo("first", 9000) - 1
		second += shares.TakeUpTo("second", 9000)
	}
	if max(first-second, second-first) > spareOneIn+1 {
		t.Errorf("they hold %d and %d", first, second)
	}
}

func TestAQueueServesWorkspacesInTurn(t *testing.T) {
	var q Queue[string]
	tickets := map[string]Ticket{}
	for _, item := range []string{"a1", "a2", "a3", "a4", "b1", "b2", "c1"} {
		tickets[item] = q.Push(item[:1], item)
	}
	if !q.Remove(tickets["a2"]) || q.Remove(tickets["a2"]) {
		t.Error("an item must leave exactly once")
	}
	var order []string
	for q.Len() > 0 {
		item, _ := q.Pop(nil)
		order = append(order, item)
	}
	if want := []string{"a1", "b1", "c1", "a3", "b2", "a4"}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}

func TestSlotsGoToWhoeverHasRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots, stop := NewSlots(3), make(chan struct{})
		var through, stopped atomic.Int32
		for range 5 {
			go func() {
				if err := slots.Acquire(t.Context(), "greedy", stop); errors.Is(err, ErrStopped) {
					stopped.Add(1)
				} else {
					through.Add(1)
				}
			}()
		}
		expect := func(when string, wantThrough, wantStopped int32) {
			if synctest.Wait(); through.Load() != wantThrough || stopped.Load() != wantStopped {
				t.Fatalf("%s, %d had got a slot and %d stopped", when, through.Load(), stopped.Load())
			}
		}
		expect("at first", 2, 0)
		if err := slots.Acquire(t.Context(), "other", nil); err != nil {
			t.Fatal(err)
		}
		slots.Release("other")
		expect("after the other's turn", 2, 0)
		slots.Release("greedy")
		expect("after one of its own ended", 3, 0)
		close(stop)
		expect("in the end", 3, 2)
	})
}

// flood has callers of a workspace take a turn every millisecond, if they get one, and counts the turns.
func flood(ctx context.Context, p *Pacer, workspace string, callers int) *atomic.Int64 {
	turns := &atomic.Int64{}
	for range callers {
		go func() {
			m := p.Enter(workspace)
			defer m.Leave()
			for ctx.Err() == nil {
				m.Turn(ctx, nil)
				turns.Add(1)
				time.Sleep(time.Millisecond)
			}
		}()
	}
	return turns
}

func TestPacing(t *testing.T) {
	const unpaced, paced = 1000, leastPerCore + freeTurns
	for name, c := range map[string]struct {
		busy          bool
		callers, want []int
	}{
		"a workspace by itself is left alone":          {true, []int{20}, []int{20 * unpaced}},
		"a flood gives way to a workspace with little": {true, []int{20, 1}, []int{paced, unpaced}},
		"more callers get no more turns":               {true, []int{10, 100}, []int{leastPerCore/2 + freeTurns, leastPerCore/2 + freeTurns}},
		"idle cores are used":                          {false, []int{10, 1}, []int{10 * unpaced, unpaced}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				p := newPacer(1, func() bool { return c.busy })
				var turns []*atomic.Int64
				for i, callers := range c.callers {
					turns = append(turns, flood(ctx, p, strconv.Itoa(i), callers))
				}
				time.Sleep(2 * time.Second) // The bubble's clock is simulated.
				for _, count := range turns {
					count.Store(0)
				}
				time.Sleep(time.Second)
				for i, want := range c.want {
					if got := int(turns[i].Load()); got < want*9/10 || got > want*11/10 {
						t.Errorf("%d callers had %d turns in a second, want about %d", c.callers[i], got, want)
					}
				}
				cancel()
				time.Sleep(time.Second) // The pacer's goroutine must end by itself.
			})
		})
	}
}

func TestAWorkspaceThatHasLeftIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(1, func() bool { return true })
		p.Enter("gone").Leave()
		time.Sleep(2 * remembered)
		if p.Enter("alone").Turn(t.Context(), nil); len(p.members) != 1 {
			t.Errorf("the pacer knows %d workspaces", len(p.members))
		}
	})
}
