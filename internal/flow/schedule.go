package flow

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/headrace-dev/headrace/internal/fault"
)

// cronSyntax is that of crontab, where a day matches if either its date or its weekday does.
const cronSyntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom | cron.Descriptor

const allHours = 1<<24 - 1

// Schedule is a cron expression in a time zone.
//
// One that covers every hour follows the clock as it runs. Any other names times of day: those that a change of
// the clock skips come once, at the change, and those that it repeats come only the first time.
type Schedule struct {
	// calendar is asked about readings of the clock, written as UTC, so it never meets a change of the clock.
	calendar *cron.SpecSchedule
	zone     *time.Location
}

// ParseSchedule reads a cron expression. Its error is a message for the author.
func ParseSchedule(text string, zone *time.Location) (*Schedule, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("write the zone as time_zone, not inside cron")
	}
	parsed, err := cron.MustNewParser(cronSyntax).Parse(strings.ToLower(text))
	if err != nil {
		return nil, fmt.Errorf("%s is not a cron expression such as \"30 8 * * MON-FRI\": %s", fault.Quote(text), fault.Clip(err.Error(), 200))
	}
	calendar, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, fmt.Errorf("%s names no times of day; write five fields, as in \"*/15 * * * *\"", fault.Quote(text))
	}
	inUTC := *calendar
	inUTC.Location = time.UTC
	// The search looks only a few years ahead, so it starts in a leap year.
	if inUTC.Next(time.Date(2028, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("the cron expression %s matches no date", fault.Quote(text))
	}
	return &Schedule{&inUTC, zone}, nil
}

// Next returns the first tick after a time, in the schedule's zone; the zero time if there is none for years.
func (s *Schedule) Next(after time.Time) time.Time {
	timesOfDay := s.calendar.Hour&allHours != allHours
	// Each round searches from one instant to the end of the period in which the zone's offset stays the same.
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		offset := s.offset(from)
		reading := s.calendar.Next(from.UTC().Add(offset - time.Second))
		if reading.IsZero() {
			return reading
		}
		tick := reading.Add(-offset).In(s.zone)
		start, end := from.In(s.zone).ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			end = from.Add(24 * time.Hour) // Past its table of changes, package time ends a leap year's last period a day early.
		}
		switch {
		case !end.IsZero() && !tick.Before(end):
			if skipped := s.offset(end) - offset; timesOfDay && tick.Before(end.Add(skipped)) {
				return end.In(s.zone)
			}
			from = end
		case timesOfDay && !start.IsZero() && tick.Before(start.Add(s.offset(start.Add(-time.Second))-offset)):
			from = tick.Add(time.Second)
		default:
			return tick
		}
	}
}

// Latest returns the last tick that is after one time and not after another, or the zero time.
func (s *Schedule) Latest(after, until time.Time) (latest time.Time) {
	for tick := s.Next(after); !tick.IsZero() && !tick.After(until); tick = s.Next(tick) {
		latest = tick
	}
	return latest
}

func (s *Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}
