package app

import (
	"testing"
	"testing/fstest"
)

func TestTheLowerCapOnMemoryCounts(t *testing.T) {
	for limits, want := range map[[2]string]int64{{"max", "unlimited"}: 0, {"500", "unlimited"}: 500, {"max", "700"}: 700, {"900", "700"}: 700} {
		got := memoryCap(fstest.MapFS{
			"sys/fs/cgroup/memory.max": {Data: []byte(limits[0] + "\n")},
			"proc/self/limits":         {Data: []byte("Max file size  1  1  bytes\nMax data size  " + limits[1] + "  unlimited  bytes\nMax stack size  2  2  bytes\n")},
		})
		if got != want {
			t.Errorf("%v gave %d", limits, got)
		}
	}
}
