package app

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A fixed GOGC fits either a server of small runs, whose few live megabytes would be collected many times a
// second, or one with thousands of open streams, whose heap and stacks it multiplies. These bounds serve both.
const (
	headroomBytes             = 64 << 20
	leastPercent, mostPercent = 50, 400
)

// gcPercentFor lets the heap grow by headroomBytes before the next collection, within the bounds.
func gcPercentFor(live uint64) int {
	return int(min(max(100*headroomBytes/max(live, 1), leastPercent), mostPercent))
}

// followLiveHeap sets the collector's target now, and again after each collection.
func followLiveHeap(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/gogc:percent"}}
	metrics.Read(samples)
	wanted, present := gcPercentFor(samples[0].Value.Uint64()+samples[1].Value.Uint64()), int(samples[2].Value.Uint64())
	// Setting it stops the world, which a small change is not worth.
	if 8*wanted < 7*present || 7*wanted > 8*present {
		debug.SetGCPercent(wanted)
	}
	runtime.AddCleanup(new(*byte), followLiveHeap, struct{}{})
}
