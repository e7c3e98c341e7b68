package app

import "runtime/debug"

// TuneGC sets the collector's target for this process, unless GOGC does.
func TuneGC(getenv func(string) string) {
	if getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}
