package app

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"
)

// TuneGC sets the collector's target for this process unless GOGC does, and its limit unless GOMEMLIMIT does.
func TuneGC(getenv func(string) string) {
	if getenv("GOGC") == "" {
		followLiveHeap(struct{}{})
	}
	if most := memoryCap(os.DirFS("/")); most > 0 && getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(most / 3 * 2) // The rest is for SQLite, for children, and for gaps in the heap.
	}
}

// memoryCap is the lower of the container's limit and that of ulimit -d, on Linux. It is 0 if there is neither.
func memoryCap(root fs.FS) (most int64) {
	for file, label := range map[string]string{"sys/fs/cgroup/memory.max": "", "proc/self/limits": "Max data size"} {
		text, _ := fs.ReadFile(root, file)
		_, rest, _ := strings.Cut(string(text), label)
		var limit int64
		if _, err := fmt.Sscan(rest, &limit); err == nil && (most == 0 || limit < most) {
			most = limit
		}
	}
	return most
}

const (
	quietInterval = 2 * time.Second
	// quietBytes is more than heartbeats and sweeps allocate in one interval, and less than a few runs do.
	quietBytes = 256 << 10
	// burstBytes is how much must have been allocated for a collection to be worth forcing.
	burstBytes = 32 << 20
)

// trimWhenQuiet gives memory back to the system once the start or a burst of work is over, which Go would take minutes to do.
func trimWhenQuiet(ctx context.Context) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var previous, trimmed uint64
	ticker := time.NewTicker(quietInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if allocated-previous < quietBytes && (trimmed == 0 || allocated-trimmed > burstBytes) {
			runtime.GC() // What pools hold outlives one collection.
			debug.FreeOSMemory()
			trimmed = allocated
		}
		previous = allocated
	}
}
