package flow_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/flow"
)

func schedule(t *testing.T, text, zone string) *flow.Schedule {
	t.Helper()
	location, err := flow.TimeZone(zone)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := flow.ParseSchedule(text, location)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestScheduleAcrossClockChanges(t *testing.T) {
	for name, c := range map[string]struct{ cron, zone, times string }{
		"a gap":              {"30 2 * * *", "Europe/Oslo", "2027-03-27T02:30:00+01:00 2027-03-28T03:00:00+02:00 2027-03-29T02:30:00+02:00"},
		"many in a gap":      {"*/20 2,3 * * *", "Europe/Oslo", "2027-03-28T01:59:59+01:00 2027-03-28T03:00:00+02:00 2027-03-28T03:20:00+02:00"},
		"a repeat":           {"30 2 * * *", "Europe/Oslo", "2027-10-30T02:30:00+02:00 2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
		"within a repeat":    {"30 2 * * *", "Europe/Oslo", "2027-10-31T02:10:00+01:00 2027-11-01T02:30:00+01:00"},
		"hourly in a gap":    {"30 * * * *", "Europe/Oslo", "2027-03-28T01:30:00+01:00 2027-03-28T03:30:00+02:00"},
		"hourly in a repeat": {"@hourly", "America/New_York", "2027-11-07T00:00:00-04:00 2027-11-07T01:00:00-04:00 2027-11-07T01:00:00-05:00 2027-11-07T02:00:00-05:00"},
		"no midnight":        {"@daily", "America/Havana", "2027-03-13T00:00:00-05:00 2027-03-14T01:00:00-04:00 2027-03-15T00:00:00-04:00"},
		"half an hour":       {"15 2 * * *", "Australia/Lord_Howe", "2027-10-02T02:15:00+10:30 2027-10-03T02:30:00+11:00"},
		"leap days":          {"0 0 29 2 *", "Europe/Oslo", "2027-01-01T00:00:00+01:00 2028-02-29T00:00:00+01:00 2032-02-29T00:00:00+01:00"},
		"a leap year's end":  {"0 12 * * *", "Europe/Oslo", "2040-12-30T12:00:00+01:00 2040-12-31T12:00:00+01:00 2041-01-01T12:00:00+01:00"},
	} {
		s, times := schedule(t, c.cron, c.zone), strings.Fields(c.times)
		at, _ := time.Parse(time.RFC3339, times[0])
		for _, want := range times[1:] {
			if at = s.Next(at); at.Format(time.RFC3339) != want {
				t.Errorf("%s: got %s, want %s", name, at.Format(time.RFC3339), want)
			}
		}
	}
}

func TestADailyScheduleTicksOnceOnEveryDay(t *testing.T) {
	for _, zone := range []string{"Europe/Oslo", "America/New_York", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu"} {
		for half := range 8 {
			s := schedule(t, fmt.Sprintf("%d %d * * *", half%2*30, half/2), zone)
			at := s.Next(time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC))
			for range 2 * 366 {
				next := s.Next(at)
				if want := time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, time.UTC); next.YearDay() != want.YearDay() {
					t.Fatalf("%s: %v follows %v", zone, next, at)
				}
				at = next
			}
		}
	}
}
