package flow_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

// The rules for skipped and repeated times are applied here the slow way, by watching the clock minute by minute.
func TestSchedulesAgreeWithAWatchedClock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	zones := []string{"Europe/Stockholm", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll", "America/Havana"}
	for range 200 {
		name := zones[random.IntN(len(zones))]
		zone, err := flow.TimeZone(name)
		if err != nil {
			t.Fatal(err)
		}
		_, change := time.Date(2020+random.IntN(5), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, zone).ZoneBounds()
		minutes, hours, hourly := []int{random.IntN(4) * 15, random.IntN(60)}, []int{random.IntN(4), (22 + random.IntN(6)) % 24}, random.IntN(4) == 0
		text := fmt.Sprintf("%d,%d %d,%d * * *", minutes[0], minutes[1], hours[0], hours[1])
		if hourly {
			text = fmt.Sprintf("%d,%d * * * *", minutes[0], minutes[1])
		}
		reading := func(at time.Time) time.Time {
			_, offset := at.In(zone).Zone()
			return at.UTC().Add(time.Duration(offset) * time.Second)
		}
		matches := func(r time.Time) bool {
			return slices.Contains(minutes, r.Minute()) && (hourly || slices.Contains(hours, r.Hour()))
		}

		s, from := schedule(t, text, name), change.Add(-26*time.Hour)
		next, highest := s.Next(from), reading(from)
		for at := from.Add(time.Minute); at.Before(change.Add(26 * time.Hour)); at = at.Add(time.Minute) {
			due := hourly && matches(reading(at))
			for !hourly && highest.Before(reading(at)) {
				highest = highest.Add(time.Minute)
				due = due || matches(highest)
			}
			if due != next.Equal(at) {
				t.Fatalf("%q in %s: at %s a tick is due: %t, but the next is %s", text, name, at.In(zone), due, next)
			}
			// An executor may ask at any moment, not only at a tick.
			if due {
				next = s.Next(at)
			} else if random.IntN(20) == 0 && !s.Next(at).Equal(next) {
				t.Fatalf("%q in %s: asked at %s, the next is %s and not %s", text, name, at.In(zone), s.Next(at), next)
			}
		}
	}
}

func FuzzSchedule(f *testing.F) {
	for _, text := range []string{"30 2 * * MON-FRI", "*/15 0-23/2 1,15 JAN-jun *", "@weekly", "0 0 29 2 *", "0 0 31 2 *", "@every 5m", "0 22-2 ? * 7"} {
		f.Add(text, uint32(1_800_000_000))
	}
	zone, err := flow.TimeZone("Europe/Stockholm")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		if !utf8.ValidString(text) {
			return
		}
		fuzzing.Bounded(t, len(text))
		s, err := flow.ParseSchedule(text, zone)
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0)
		if next := s.Next(after); !next.IsZero() && (!next.After(after) || next.Second() != 0 || !s.Next(next.Add(-time.Second)).Equal(next)) {
			t.Fatalf("%q after %s gives %s", text, after, next)
		}
	})
}
