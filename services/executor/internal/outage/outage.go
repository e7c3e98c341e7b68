// Package outage lets a run outlast a part of the platform being down.
package outage

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 2 * time.Second
)

// Outlast calls try until it fails for another reason than an outage, succeeds, or ctx ends.
func Outlast(ctx context.Context, try func() error) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if err := try(); err == nil || !fault.Unavailable(err) {
			return err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
