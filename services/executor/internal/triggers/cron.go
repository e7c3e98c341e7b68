package triggers

import (
	"context"
	"strconv"
	"time"

	"github.com/headrace-dev/headrace/internal/clock"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// lateness is how old the latest tick may be and still start its run. Those before it never do.
const lateness = time.Hour

// tick starts a run at each tick. It looks at the clock at least once a minute, since that may be set or have stood still.
func (t *trigger) tick(ctx context.Context) {
	for done := t.since; ; {
		_ = persist(ctx, func() error { // A hopeless tick has been noted.
			now := time.Now()
			if oldest := now.Add(-lateness); done.Before(oldest) {
				done = oldest
			}
			due := t.schedule.Latest(done, now)
			if due.IsZero() {
				return nil
			}
			event := store.TriggerEvent{Key: "tick " + strconv.FormatInt(due.Unix(), 10), Remember: 24 * lateness, Alone: true}
			_, _, err := t.fire(ctx, event, func() (*value.Object, error) { return value.NewObject(1).Set("time", due.Format(time.RFC3339)), nil })
			if err == nil || hopeless(err) {
				done = due
			}
			return err
		})
		pause := time.Minute
		if next := t.schedule.Next(done); !next.IsZero() {
			pause = min(pause, time.Until(next))
		}
		if ctx.Err() != nil || clock.Sleep(ctx, pause) != nil {
			return
		}
	}
}
