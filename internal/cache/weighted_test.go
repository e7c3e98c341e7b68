package cache_test

import (
	"slices"
	"testing"

	"github.com/headrace-dev/headrace/internal/cache"
)

func TestAHeavyValuePushesOutThoseUsedLongestAgo(t *testing.T) {
	var gone []string
	values := cache.NewWeighted[string](10, func(value string) { gone = append(gone, value) })
	for _, name := range []string{"a", "b", "c"} {
		values.Add(name, name, 3)
	}
	values.Get("a")
	values.Add("d", "d", 7)
	if _, kept := values.Get("a"); !kept || !slices.Equal(gone, []string{"b", "c"}) {
		t.Errorf("%v went", gone)
	}
}
