package headrace

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
	// firstContact is the patience with a server that has never answered, so that a wrong address or certificate shows soon.
	firstContact = 3 * time.Second
)

// retrier paces the attempts of one call.
type retrier struct {
	client       *Client
	last, paused time.Duration
}

// answered notes that the server is there, and starts afresh.
func (r *retrier) answered() {
	r.client.reached.Store(true)
	r.last, r.paused = 0, 0
}

// pause returns nil when it is time for another attempt, or else the error to end with.
func (r *retrier) pause(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*Error](typed(err))
	if !ok {
		return err
	}
	if failure.Reason != "" {
		r.client.reached.Store(true)
	}
	patience := r.client.patience
	if !r.client.reached.Load() {
		patience = min(patience, firstContact)
	}
	r.last = min(max(2*r.last, firstPause), longestPause)
	pause := failure.RetryAfter + r.last/2 + rand.N(r.last/2)
	overloaded := failure.Code == codes.ResourceExhausted && failure.RetryAfter > 0
	if r.paused += pause; !failure.broken() && !overloaded || r.paused > patience {
		return failure
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return typed(status.Errorf(status.FromContextError(ctx.Err()).Code(), "%v, after: %s", ctx.Err(), failure.Message))
	}
}

// repeat makes a call until it is answered or refused, or patience runs out.
func repeat[T any](ctx context.Context, c *Client, call func() (*T, error)) (*T, error) {
	for r := (retrier{client: c}); ; {
		reply, err := call()
		if err == nil {
			r.answered()
			return reply, nil
		}
		if err := r.pause(ctx, err); err != nil {
			return nil, err
		}
	}
}
