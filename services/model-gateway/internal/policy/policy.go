// Package policy decides which model is asked, when, and how often: retries, fallback, the circuit breaker and each connection's limits.
package policy

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/clock"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/spend"
)

const (
	firstBackoff   = 250 * time.Millisecond
	longestBackoff = 8 * time.Second
	// longestPause is the longest Retry-After that a call sits out, and briefPause the longest while another model could answer.
	longestPause = 30 * time.Second
	briefPause   = 2 * time.Second
	statesKept   = 16384
)

// Opener makes a target ready to be called.
type Opener interface {
	Open(ctx context.Context, t route.Target) (*route.Model, error)
}

// Policy holds what this process has learnt about models and connections.
type Policy struct {
	models  Opener
	retries int
	health  *lru.Cache[healthKey, *health]
	gates   *lru.Cache[gateKey, *gate]
}

// New returns a policy that asks each model up to 1+retries times.
func New(models Opener, retries int) *Policy {
	return &Policy{models: models, retries: retries, health: cache.NewLRU[healthKey, *health](statesKept), gates: cache.NewLRU[gateKey, *gate](statesKept)}
}

// Try makes one call. If it returns final, as when the caller has seen part of an answer, no other call follows.
type Try func(m *route.Model) (final bool, err error)

// Do tries the targets in turn until one succeeds. One that is known to be down, or is busy, is put off until the others have failed.
func (p *Policy) Do(ctx context.Context, targets []route.Target, singleTry bool, try Try) error {
	var failures []error
	for i, given := 0, len(targets); i < len(targets); i++ {
		t := turn{hasNext: i < len(targets)-1, retries: p.retries, try: try}
		if t.mayPutOff = t.hasNext && i < given; singleTry {
			t.retries = 0
		}
		model, err := p.models.Open(ctx, targets[i])
		final := fault.Reason(err) == ""
		if err == nil {
			final, err = p.ask(ctx, model, t)
			final = final || !canFallBack(err)
		}
		switch {
		case errors.Is(err, errPutOff):
			targets = append(targets[:len(targets):len(targets)], targets[i])
		case final:
			return err
		default:
			failures = append(failures, err)
		}
	}
	return together(failures)
}

var errPutOff = errors.New("put off")

// turn is one model's share of a call.
type turn struct {
	hasNext, mayPutOff bool
	retries            int
	try                Try
}

func (p *Policy) ask(ctx context.Context, model *route.Model, t turn) (final bool, err error) {
	health, gate, longest := p.healthOf(ctx, model), p.gateOf(ctx, model), longestPause
	if t.hasNext {
		longest = briefPause
	}
	pause, sound := health.admit()
	if t.mayPutOff && (!sound || pause > 0) {
		return false, errPutOff
	}
	if pause > longestPause {
		pause = 0 // The provider's own refusal says more than a made-up one would.
	}
	for n := 0; ; n++ {
		if err := clock.Sleep(ctx, pause); err != nil {
			return true, err
		}
		if err := gate.enter(ctx, model, t.mayPutOff); err != nil {
			return false, err
		}
		final, err = gate.during(t.try, model)
		if down := health.record(err); down || final || n >= t.retries || !provider.Retryable(err) {
			return final, err
		}
		backoff := min(longestBackoff, firstBackoff<<min(n, 10))
		asked := provider.RetryAfter(err)
		pause = max(asked, backoff/2) + rand.N(backoff/2) //nolint:gosec // Jitter is no secret.
		if deadline, bounded := ctx.Deadline(); asked > longest || bounded && time.Until(deadline) < pause {
			return false, err
		}
	}
}

func canFallBack(err error) bool {
	switch fault.Reason(err) {
	case egress.ReasonDenied, spend.ReasonExceeded, spend.ReasonUnpriced:
		return true
	default:
		return provider.CanFallBack(err)
	}
}

// together is the first failure, with the messages of all.
func together(failures []error) error {
	first, ok := errors.AsType[*fault.Error](failures[0])
	if !ok || len(failures) == 1 {
		return failures[0]
	}
	messages := make([]string, len(failures))
	for i, failure := range failures {
		messages[i] = fault.Clip(failure.Error(), 400)
	}
	all := *first
	all.Message = "every model failed: " + strings.Join(messages, "; then ")
	return &all
}
