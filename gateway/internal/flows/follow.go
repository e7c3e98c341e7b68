package flows

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/clock"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	// longestTimer is the longest timer that a request stays open for.
	longestTimer = time.Minute
	// A run outlives its executor, so one that is down or busy is asked again, this often in a row.
	mostRetries = 30
	retryPause  = time.Second

	// ReasonWaiting is the reason that Outcome gives for a run that has not ended.
	ReasonWaiting = "RUN_WAITING"
)

// Follow returns a run when it has ended, needs an approval, or sleeps for long.
// visit, which may be nil, gets its events from the first on, each once.
func (c *Client) Follow(ctx context.Context, id string, visit func(*executorv1.Event)) (*executorv1.Run, error) {
	var after string
	// Waiting costs less than watching, and a server that is stopping lets it finish.
	for retries, watch := 0, visit != nil; ; watch = !watch {
		var run *executorv1.Run
		var err error
		if from := after; !watch {
			run, err = c.Runs.GetRun(ctx, &executorv1.GetRunRequest{Id: id, Wait: true})
		} else if run, err = c.watch(ctx, id, &after, visit); after != from {
			retries = 0
		}
		if code := status.Code(err); code == codes.Unavailable || code == codes.ResourceExhausted {
			if retries++; retries <= mostRetries {
				err = clock.Sleep(ctx, retryPause)
			}
		}
		if err != nil || settled(run) {
			return run, err
		}
	}
}

func (c *Client) watch(ctx context.Context, id string, after *string, visit func(*executorv1.Event)) (*executorv1.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := c.Runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: id, After: *after})
	if err != nil {
		return nil, err
	}
	for {
		event, err := events.Recv()
		if err != nil {
			return nil, err
		}
		run := event.GetRun()
		if run.GetState() == executorv1.Run_WAITING { // The event may be an old one, and has no approvals.
			if run, err = c.Runs.GetRun(ctx, &executorv1.GetRunRequest{Id: id}); err != nil {
				return nil, err
			}
			if run.GetState() != executorv1.Run_WAITING {
				run = nil // More events follow.
			}
		}
		if *after = cmp.Or(event.GetId(), *after); visit != nil {
			visit(event)
		}
		if settled(run) {
			if run.GetEndTime() != nil {
				_, _ = events.Recv() // Leaving before the stream's end would count as a cancelled call.
			}
			return run, nil
		}
	}
}

func settled(run *executorv1.Run) bool {
	switch run.GetState() {
	case executorv1.Run_STATE_UNSPECIFIED, executorv1.Run_QUEUED, executorv1.Run_RUNNING:
		return false
	case executorv1.Run_WAITING:
		return len(run.GetApprovals()) > 0 || time.Until(run.GetWakeTime().AsTime()) > longestTimer
	default:
		return true
	}
}

// Outcome returns the output of a run that Follow returned, or a fault that says why there is none.
func Outcome(run *executorv1.Run) (value.Value, error) {
	switch failure := run.GetError(); run.GetState() {
	case executorv1.Run_SUCCEEDED:
		return value.Parse([]byte(cmp.Or(run.GetOutputJson(), "null")))
	case executorv1.Run_WAITING:
		return nil, fault.Refused(ReasonWaiting, "the run %s is waiting %s", run.GetId(), awaited(run))
	default:
		ending := map[executorv1.Run_State]string{executorv1.Run_STOPPED: "was stopped", executorv1.Run_CANCELLED: "was cancelled"}[run.GetState()]
		if ending = cmp.Or(ending, "failed"); failure.GetNode() != "" {
			ending += " at " + fault.Quote(failure.GetNode())
		}
		return nil, fault.Refused(cmp.Or(failure.GetReason(), run.GetState().String()), "the run %s %s: %s", run.GetId(), ending, failure.GetMessage())
	}
}

func awaited(run *executorv1.Run) string {
	approvals := run.GetApprovals()
	if len(approvals) == 0 {
		return "until " + run.GetWakeTime().AsTime().Format(time.RFC3339)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "for the approval %s at %s", approvals[0].GetId(), fault.Quote(approvals[0].GetNode()))
	if len(approvals) > 1 {
		fmt.Fprintf(&text, " and %d more", len(approvals)-1)
	}
	return text.String()
}
