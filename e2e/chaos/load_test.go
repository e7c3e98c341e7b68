package chaos

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

const (
	// mostOpen bounds the orders that are under way at once.
	mostOpen = 400
	// recovery is how long runs have to end once nothing is wrong any more. One that has not is stuck.
	recovery = 2 * time.Minute
	// mostShown bounds the violations that a failure prints.
	mostShown = 30
)

// load is a steady flow of orders.
type load struct {
	*stage
	perSecond int
	// callPatience is when a client gives up on one try of a call.
	callPatience time.Duration

	begun atomic.Int64
	// inFlight counts the runs that have been accepted and not seen to end.
	inFlight atomic.Int64
	clients  []*client

	retryLock sync.Mutex
	// retries counts the tries that failed, by method, and lastError keeps one cause for each.
	retries   map[string]int
	lastError map[string]error
}

func (l *load) countRetry(method string, err error) {
	l.retryLock.Lock()
	defer l.retryLock.Unlock()
	if l.retries == nil {
		l.retries, l.lastError = map[string]int{}, map[string]error{}
	}
	l.retries[method]++
	l.lastError[method] = err
}

// during begins orders for as long as disturb lasts, and returns when they have ended or are stuck.
func (l *load) during(ctx context.Context, disturb func()) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	disturbed, calm := context.WithCancel(ctx)
	var open sync.WaitGroup
	open.Go(func() {
		places, ticks := make(chan struct{}, mostOpen), time.Tick(time.Second/time.Duration(l.perSecond))
		for disturbed.Err() == nil {
			<-ticks
			select {
			case places <- struct{}{}:
			case <-disturbed.Done():
				return
			}
			order := int(l.begun.Add(1))
			random := rand.New(rand.NewPCG(*seed, uint64(order)))
			c := &client{load: l, history: &history{order: order, plan: randomPlan(random)}, random: random}
			l.clients = append(l.clients, c)
			open.Go(func() {
				c.follow(ctx)
				<-places
			})
		}
	})
	disturb()
	calm()
	defer time.AfterFunc(recovery, giveUp).Stop()
	open.Wait()
}

// verify completes each order's history, fails the test for what is wrong in them, and returns them.
func (l *load) verify(t *testing.T, freezes []freeze) (histories []*history) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*recovery)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(8)
	for _, c := range l.clients {
		group.Go(func() error {
			c.audit(ctx)
			return nil
		})
	}
	must(t, group.Wait())
	stored := l.runsBySession(ctx, t)
	violations := 0
	for _, c := range l.clients {
		c.stored, c.calls = stored[strconv.Itoa(c.order)], l.outside.callsOf(c.order)
		histories = append(histories, c.history)
		for _, violation := range c.violations(freezes) {
			if violations++; violations <= mostShown {
				t.Errorf("order %d, run %v: %s", c.order, c.run.GetId(), violation)
			}
		}
	}
	if violations > 0 {
		t.Errorf("%d violations with the seed %d; -artifacts keeps the logs", violations, *seed)
	}
	return histories
}

func (l *load) runsBySession(ctx context.Context, t *testing.T) map[string][]string {
	ids, lister := map[string][]string{}, &client{load: l, history: &history{}}
	for req, more := (&executorv1.ListRunsRequest{PageSize: 1000}), true; more; more = req.GetPageToken() != "" {
		var page *executorv1.ListRunsResponse
		if !lister.persist(ctx, "ListRuns", func(ctx context.Context) (err error) {
			page, err = l.runs.ListRuns(ctx, req)
			return err
		}) {
			t.Fatalf("the runs cannot be listed: %v", lister.refusals)
		}
		for _, run := range page.GetRuns() {
			ids[run.GetSessionId()] = append(ids[run.GetSessionId()], run.GetId())
		}
		req.PageToken = page.GetNextPageToken()
	}
	return ids
}
