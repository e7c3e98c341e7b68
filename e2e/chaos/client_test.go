package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// client sees one order through, as a careful backend would, and writes down what it is told.
type client struct {
	*load
	*history
	random *rand.Rand
	mu     sync.Mutex // guards the history while two calls race
}

// persist repeats a call until it is answered. It returns false if the answer is an error, or ctx ends.
func (c *client) persist(ctx context.Context, method string, try func(context.Context) error) bool {
	for {
		bounded, cancel := context.WithTimeout(ctx, c.callPatience)
		deadline, _ := bounded.Deadline()
		err := try(bounded)
		cancel()
		if err == nil {
			return true
		}
		if code := status.Code(err); code != codes.Unavailable && code != codes.DeadlineExceeded && time.Now().Before(deadline) && ctx.Err() == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.refusals = append(c.refusals, fmt.Sprintf("%s: %v", method, err))
			return false
		}
		c.countRetry(method, err)
		if !pause(ctx, 300*time.Millisecond) {
			return false
		}
	}
}

// start sends the order's request, which is always the same.
func (c *client) start(ctx context.Context) bool {
	return c.persist(ctx, "StartRun", func(ctx context.Context) error {
		name := strconv.Itoa(c.order)
		run, err := c.runs.StartRun(ctx, &executorv1.StartRunRequest{
			Flow: c.plan.name(), RequestId: name, SessionId: name, Wait: c.order%5 == 0,
			InputJson: fmt.Sprintf(`{"order": %d, "shelf": %q}`, c.order, shelf(c.order)),
		})
		if err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.ids = append(c.ids, run.GetId())
		}
		return err
	})
}

func (c *client) follow(ctx context.Context) {
	var twin sync.WaitGroup
	if c.random.IntN(4) == 0 {
		twin.Go(func() { c.start(ctx) })
	}
	accepted := c.start(ctx)
	if twin.Wait(); !accepted {
		return
	}
	c.inFlight.Add(1)
	defer c.inFlight.Add(-1)
	after := ""
	for ended := false; !ended; {
		if !c.persist(ctx, "WatchRun", func(bounded context.Context) (err error) {
			ended, err = c.watch(bounded, func(event *executorv1.Event) bool {
				after, c.watched = event.GetId(), append(c.watched, sighting{event, time.Now()})
				if approval := event.GetApproval(); approval.GetState() == executorv1.Approval_PENDING {
					c.decide(ctx, approval.GetId())
				}
				return c.random.IntN(20) > 0 // It also hangs up of its own accord.
			}, after)
			return err
		}) {
			return
		}
	}
}

// watch passes on the events after one, until the run ends or see returns false.
func (c *client) watch(ctx context.Context, see func(*executorv1.Event) bool, after string) (ended bool, _ error) {
	stream, err := c.runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: c.ids[0], After: after})
	for err == nil {
		var event *executorv1.Event
		if event, err = stream.Recv(); event.GetEvent() != nil && !see(event) {
			return false, nil
		}
	}
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// decide has two people answer at once, one for and one against.
func (c *client) decide(ctx context.Context, id string) {
	var people sync.WaitGroup
	for note, answer := range map[string]func(context.Context, *executorv1.DecideRequest, ...grpc.CallOption) (*executorv1.Approval, error){
		executorv1.Approval_APPROVED.String(): c.approvals.Approve, executorv1.Approval_REJECTED.String(): c.approvals.Reject,
	} {
		people.Go(func() {
			c.persist(ctx, "Decide", func(ctx context.Context) error {
				_, err := answer(ctx, &executorv1.DecideRequest{Id: id, Note: note})
				if err == nil {
					c.mu.Lock()
					defer c.mu.Unlock()
					c.granted = append(c.granted, note)
				} else if fault.Reason(fault.Relay(err)) == "ALREADY_DECIDED" {
					return nil
				}
				return err
			})
		})
	}
	people.Wait()
}

// audit reads what the platform has on record, once the faults are over.
func (c *client) audit(ctx context.Context) {
	if len(c.ids) == 0 || c.order%4 == 0 && !c.start(ctx) {
		return
	}
	c.persist(ctx, "GetRun", func(ctx context.Context) (err error) {
		c.run, err = c.runs.GetRun(ctx, &executorv1.GetRunRequest{Id: c.ids[0]})
		return err
	})
	if c.run.GetState() != executorv1.Run_SUCCEEDED {
		return
	}
	c.persist(ctx, "ListSteps", func(ctx context.Context) error {
		page, err := c.runs.ListSteps(ctx, &executorv1.ListStepsRequest{Id: c.ids[0]})
		c.journal = map[string]string{}
		for _, step := range page.GetSteps() {
			c.journal[step.GetId()] = step.GetOutput().GetStringValue()
		}
		return err
	})
	c.persist(ctx, "WatchRun", func(ctx context.Context) error {
		c.replayed = nil
		_, err := c.watch(ctx, func(event *executorv1.Event) bool {
			c.replayed = append(c.replayed, event)
			return true
		}, "")
		return err
	})
}
