package app

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// TuneGC sets the collector's target for this process, unless GOGC does.
func TuneGC(getenv func(string) string) {
	if getenv("GOGC") == "" {
		followLiveHeap(struct{}{})
	}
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
