package flow

import (
	"strings"
	"time"
	_ "time/tzdata" // The binary needs nothing installed.

	"github.com/headrace-dev/headrace/internal/fault"
)

// TimeZone returns the zone with an IANA name. The server's own zone has no name here, as replicas may differ in it.
func TimeZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		return nil, fault.Invalid("BAD_TIME_ZONE", "no time zone %s; use an IANA name such as Europe/Oslo", fault.Quote(name))
	}
	return zone, nil
}
