package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/timestamppb"
)

const day = 24 * time.Hour

// parseSpan reads a duration that is not negative, which may also be a number of days.
func parseSpan(text string) (time.Duration, bool) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseUint(number, 10, 16)
		return time.Duration(days) * day, err == nil
	}
	d, err := time.ParseDuration(text)
	return d, err == nil && d >= 0
}

// age is a flag for how long something is kept. Zero is for ever.
func age(into *time.Duration) pflag.Value {
	return checkedFlag{"AGE", func() string {
		switch {
		case *into == 0:
			return ""
		case *into%day == 0:
			return fmt.Sprint(int64(*into/day), "d")
		}
		return into.String()
	}, func(text string) error {
		d, ok := parseSpan(text)
		if !ok {
			return errors.New("give an age such as 30d or 12h, or 0 to keep everything")
		}
		*into = d
		return nil
	}}
}

// direction says whether a span leads from now into the past or the future.
type direction time.Duration

const (
	ago   direction = -1
	ahead direction = 1
)

// moment is a flag for a point in time. A date stands for its start, in local time.
func moment(into **timestamppb.Timestamp, way direction) pflag.Value {
	return checkedFlag{"TIME", func() string { return "" }, func(text string) error {
		if d, ok := parseSpan(text); ok {
			*into = timestamppb.New(time.Now().Add(d * time.Duration(way)))
			return nil
		}
		for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
			if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
				*into = timestamppb.New(t)
				return nil
			}
		}
		return errors.New("give a date such as 2027-01-31, a time such as 2027-01-31T09:00:00Z, or a span such as 12h or 90d")
	}}
}
