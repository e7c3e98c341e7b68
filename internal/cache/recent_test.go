package cache_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
)

// Every wait in this file is on synctest's clock.

// counter loads 1, then 2, and so on.
type counter struct {
	loads int
	delay time.Duration
	err   error
}

func (c *counter) load(ctx context.Context) (int, error) {
	c.loads++
	select {
	case <-time.After(c.delay):
		return c.loads, c.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func want(t *testing.T, recent *cache.Recent[int], key string, c *counter, n int) {
	t.Helper()
	if got, err := recent.Get(t.Context(), key, c.load); got != n || err != nil {
		t.Errorf("%s is %d, %v; want %d", key, got, err, n)
	}
}

func TestAgeCountsFromTheQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recent, c := cache.NewRecent[int](2, 3*time.Second), &counter{delay: time.Second}
		want(t, recent, "a", c, 1)
		<-time.After(2*time.Second - 1)
		want(t, recent, "a", c, 1)
		<-time.After(1)
		want(t, recent, "a", c, 2)
	})
}

func TestTheValueUsedLongestAgoIsDropped(t *testing.T) {
	recent, c := cache.NewRecent[int](2, time.Hour), &counter{}
	for i, key := range []string{"a", "b", "a", "c", "a", "b"} {
		want(t, recent, key, c, []int{1, 2, 1, 3, 1, 4}[i])
	}
}

func TestErrorsAreNotKept(t *testing.T) {
	recent, c := cache.NewRecent[int](2, time.Hour), &counter{err: errors.New("down")}
	if _, err := recent.Get(t.Context(), "a", c.load); !errors.Is(err, c.err) {
		t.Errorf("got %v", err)
	}
	c.err = nil
	want(t, recent, "a", c, 2)
}

func TestAPanicInALoadIsAnError(t *testing.T) {
	recent := cache.NewRecent[int](2, time.Hour)
	_, err := recent.Get(t.Context(), "a", func(context.Context) (int, error) { panic("broken") })
	if err == nil || !strings.Contains(err.Error(), "panic: broken") {
		t.Errorf("got %v", err)
	}
	want(t, recent, "a", &counter{}, 1)
}

func TestOneLoadServesAllAndOutlivesItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recent, c := cache.NewRecent[int](2, time.Hour), &counter{delay: time.Second}
		first, hangUp := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		callers.Go(func() {
			if _, err := recent.Get(first, "a", c.load); !errors.Is(err, context.Canceled) {
				t.Errorf("the caller that hung up got %v", err)
			}
		})
		synctest.Wait()
		for range 10 {
			callers.Go(func() { want(t, recent, "a", c, 1) })
		}
		synctest.Wait()
		hangUp()
		callers.Wait()
	})
}

func TestALoadThatHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := cache.NewRecent[int](2, time.Hour).Get(t.Context(), "a", (&counter{delay: time.Hour}).load)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAServiceThatNeverAnswersIsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		frozen := &counter{delay: time.Hour}
		if _, err := cache.NewRecent[int](1, time.Second).Get(t.Context(), "a", frozen.load); !fault.Unavailable(err) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnExpiredValueIsLetGoWhenAnotherIsLoaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recent := cache.NewRecent[*[1 << 10]byte](100, time.Minute)
		load := func(context.Context) (*[1 << 10]byte, error) { return new([1 << 10]byte), nil }
		first, _ := recent.Get(t.Context(), "first", load)
		held := weak.Make(first)
		time.Sleep(time.Minute)
		_, _ = recent.Get(t.Context(), "second", load)
		if runtime.GC(); held.Value() != nil {
			t.Error("the cache still holds it")
		}
		runtime.KeepAlive(recent)
	})
}
