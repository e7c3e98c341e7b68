// Package clock has the pause that a context can end, which package time lacks.
package clock

import (
	"context"
	"time"
)

// Sleep waits for d, or returns the error of ctx if that ends first. If d is not positive, it returns nil at once.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
