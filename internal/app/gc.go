package app

import "runtime/debug"

// gcPercent saves a server of small runs about an eighth of its CPU, since its live heap is only a few
// megabytes. 400 saves as much again, but lets a heap of many open streams grow fivefold.
const gcPercent = 200

// TuneGC sets the collector's target for this process, unless GOGC does.
func TuneGC(getenv func(string) string) {
	if getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
