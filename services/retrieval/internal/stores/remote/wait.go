package remote

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/clock"
)

const (
	// RequestTimeout bounds one request to a store.
	RequestTimeout = time.Minute

	attempts     = 4
	firstRetry   = 250 * time.Millisecond
	awaitTimeout = 2 * time.Minute
	firstPoll    = 10 * time.Millisecond
	slowestPoll  = time.Second
)

// Retry sends a request that is safe to repeat, again if the service is busy or out of reach.
func Retry(ctx context.Context, send func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		limited, cancel := context.WithTimeout(ctx, RequestTimeout)
		err := send(limited)
		late := errors.Is(limited.Err(), context.DeadlineExceeded)
		cancel()
		if err != nil && late {
			return Refuse(codes.Unavailable, "no answer within %v", RequestTimeout)
		}
		if !passing(err) || attempt == attempts {
			return err
		}
		wait := firstRetry << (attempt - 1)
		if err := clock.Sleep(ctx, wait+rand.N(wait/2)); err != nil {
			return err
		}
	}
}

// Await asks until done is true. What says what is awaited, such as "the write to show".
func Await(ctx context.Context, what string, done func() (bool, error)) error {
	deadline := time.Now().Add(awaitTimeout)
	for wait := firstPoll; time.Now().Before(deadline); wait = min(2*wait, slowestPoll) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := clock.Sleep(ctx, wait); err != nil {
			return err
		}
	}
	return Refuse(codes.Unavailable, "waited %v for %s", awaitTimeout, what)
}

func passing(err error) bool {
	return Code(err) == codes.Unavailable || Code(err) == codes.ResourceExhausted
}
