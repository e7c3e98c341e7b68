package cache_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/headrace-dev/headrace/internal/cache"
)

func TestAShelfKeepsToItsWeightAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shelf := cache.NewShelf[string](10, time.Minute)
		expect := func(key, want string) {
			t.Helper()
			if got := shelf.Take(key); got != want {
				t.Errorf("%s holds %q, not %q", key, got, want)
			}
		}
		shelf.Put("a", "replaced", 4)
		shelf.Put("a", "oldest", 4)
		shelf.Put("b", "second", 4)
		shelf.Put("c", "too heavy", 11)
		shelf.Put("d", "third", 6)
		expect("a", "")
		expect("c", "")
		expect("b", "second")
		expect("b", "")

		time.Sleep(40 * time.Second)
		shelf.Put("b", "later", 4)
		time.Sleep(40 * time.Second)
		expect("d", "")
		expect("b", "later")
	})
}
