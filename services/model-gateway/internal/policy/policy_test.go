package policy

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
)

// limited opens every target with these limits, except the one called "missing".
type limited struct{ concurrency, perMinute int }

func (l limited) Open(_ context.Context, t route.Target) (*route.Model, error) {
	if t.Name == "missing" {
		return nil, fault.NotFound(connection.ReasonNotFound, "connection", t.Name)
	}
	conn := &connection.Connection{Name: t.Name, BaseURL: &url.URL{}, MaxConcurrency: l.concurrency, RequestsPerMinute: l.perMinute}
	return &route.Model{Target: t, Endpoint: &provider.Endpoint{Connection: conn}}, nil
}

func targets(names string) (list []route.Target) {
	for name := range strings.FieldsSeq(names) {
		list = append(list, route.Target{Name: name})
	}
	return list
}

func failing(f provider.Failure, retryAfter time.Duration) error {
	return &fault.Error{Code: f.Code, Reason: f.Reason, Message: f.Reason, RetryAfter: retryAfter}
}

// call returns the models that were asked, of which those in failures fail.
func call(ctx context.Context, p *Policy, names string, singleTry bool, failures map[string]error) (string, error) {
	var asked []string
	err := p.Do(ctx, targets(names), singleTry, func(m *route.Model) (bool, error) {
		asked = append(asked, m.Name)
		return m.Name == "shown", failures[m.Name]
	})
	return strings.Join(asked, " "), err
}

func TestWhoIsAsked(t *testing.T) {
	failures := map[string]error{
		"down": failing(provider.Broken, 0), "shown": failing(provider.CutShort, 0), "bad": failing(provider.Rejected, 0),
		"refuses": failing(provider.Refused, 0), "broke": failing(provider.OutOfQuota, 0),
		"busy": failing(provider.RateLimited, 7*time.Second), "away": failing(provider.RateLimited, time.Hour),
	}
	for _, c := range []struct {
		models, asked, reason string
		singleTry             bool
		waits                 time.Duration
	}{
		{models: "up down", asked: "up"},
		{models: "down", asked: "down down down", reason: "MODEL_ERROR"},
		{models: "down up", asked: "down down down up"},
		{models: "down up", asked: "down up", singleTry: true},
		{models: "bad", asked: "bad", reason: "MODEL_ERROR"},
		{models: "broke missing bad", asked: "broke bad", reason: "QUOTA_EXHAUSTED"},
		{models: "refuses up", asked: "refuses", reason: "MODEL_REFUSED"},
		{models: "shown up", asked: "shown", reason: "MODEL_INTERRUPTED"},
		{models: "busy", asked: "busy busy busy", reason: "RATE_LIMITED", waits: 14 * time.Second},
		{models: "busy up", asked: "busy up"},
		{models: "away", asked: "away", reason: "RATE_LIMITED"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			asked, err := call(t.Context(), New(limited{}, 2), c.models, c.singleTry, failures)
			if took := time.Since(start); asked != c.asked || fault.Reason(err) != c.reason || took.Truncate(time.Second) != c.waits {
				t.Errorf("%+v: asked %q in %v, and got %v", c, asked, took, err)
			}
		})
	}
}

func TestBreakerOpensAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, down := New(limited{}, 2), map[string]error{"a": failing(provider.Unreachable, 0)}
		for i, step := range []struct {
			after         time.Duration
			models, asked string
			failures      map[string]error
		}{
			{0, "a b", "a a a b", down}, {0, "a b", "a a b", down}, {0, "a b", "b", down},
			{0, "a missing", "a", down}, {0, "a", "a", down},
			{probeInterval, "a b", "a b", down}, {0, "a b", "b", nil},
			{probeInterval, "a b", "a", nil}, {0, "a b", "a a a b", down},
		} {
			time.Sleep(step.after)
			if asked, _ := call(t.Context(), p, step.models, false, step.failures); asked != step.asked {
				t.Fatalf("step %d asked %q, want %q", i, asked, step.asked)
			}
		}
	})
}

func TestRetryAfterHoldsLaterCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := New(limited{}, 2), time.Now()
		_, _ = call(t.Context(), p, "a", true, map[string]error{"a": failing(provider.RateLimited, 9*time.Second)})
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if asked, err := call(cancelled, p, "a", true, nil); asked != "" || !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call asked %q, and got %v", asked, err)
		}
		if asked, _ := call(t.Context(), p, "a b", true, nil); asked != "b" {
			t.Errorf("asked %q", asked)
		}
		if asked, _ := call(t.Context(), p, "a", true, nil); asked != "a" || time.Since(start) != 9*time.Second {
			t.Errorf("asked %q after %v", asked, time.Since(start))
		}
	})
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		limits limited
		models string
		// Six calls of ten seconds each begin at once.
		takes time.Duration
	}{
		{limited{}, "a", 10 * time.Second},
		{limited{concurrency: 2}, "a", 30 * time.Second},
		{limited{concurrency: 3}, "a b", 12 * time.Second},
		{limited{perMinute: 6}, "a", 60 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, start := New(c.limits, 2), time.Now()
			var group sync.WaitGroup
			for range 6 {
				group.Go(func() {
					if err := p.Do(t.Context(), targets(c.models), false, func(*route.Model) (bool, error) {
						time.Sleep(10 * time.Second)
						return true, nil
					}); err != nil {
						t.Error(err)
					}
				})
			}
			if group.Wait(); time.Since(start).Round(time.Second) != c.takes {
				t.Errorf("%+v took %v", c, time.Since(start))
			}
		})
	}
}
