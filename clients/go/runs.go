package headrace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"iter"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// Request asks for a run.
type Request struct {
	// Flow is a published flow: a name, name@3 or name@ALIAS.
	Flow string
	// Input is encoded as by encoding/json. A struct or a json.RawMessage keeps the order of its keys.
	Input any
	// SessionID is shared by the runs that share session variables.
	SessionID string
	// RequestID makes a repeated request give the same run. If empty it is random, which covers the client's own repeats.
	RequestID string
	// Files are the ids of uploaded files.
	Files []string
}

// Start returns a run as soon as it is accepted.
func (c *Client) Start(ctx context.Context, req Request) (*executorv1.Run, error) {
	return c.start(ctx, req, false)
}

// Run starts a run, and returns it when it ends or waits.
func (c *Client) Run(ctx context.Context, req Request) (*executorv1.Run, error) {
	return c.start(ctx, req, true)
}

func (c *Client) start(ctx context.Context, req Request, wait bool) (*executorv1.Run, error) {
	input, err := encode(req.Input)
	if err != nil {
		return nil, err
	}
	start := &executorv1.StartRunRequest{
		Flow: req.Flow, InputJson: input, SessionId: req.SessionID, RequestId: cmp.Or(req.RequestID, rand.Text()), Files: req.Files, Wait: wait,
	}
	return repeat(ctx, c, func() (*executorv1.Run, error) { return c.Runs.StartRun(ctx, start) })
}

// Wait returns a run when it ends or waits.
func (c *Client) Wait(ctx context.Context, id string) (*executorv1.Run, error) {
	return repeat(ctx, c, func() (*executorv1.Run, error) {
		return c.Runs.GetRun(ctx, &executorv1.GetRunRequest{Id: id, Wait: true})
	})
}

// Stream is [Client.Start] and then [Client.Watch]. Each loop over it makes the request anew.
func (c *Client) Stream(ctx context.Context, req Request) iter.Seq2[*executorv1.Event, error] {
	return func(yield func(*executorv1.Event, error) bool) {
		run, err := c.Start(ctx, req)
		if err != nil {
			yield(nil, err)
			return
		}
		c.Watch(ctx, run.GetId(), "")(yield)
	}
}

// Watch yields a run's events until it ends, from its start or after the event with that id. A broken stream
// is resumed without a gap or a repeat. An error is the last thing yielded. Leaving the loop does not cancel the run.
func (c *Client) Watch(ctx context.Context, id, after string) iter.Seq2[*executorv1.Event, error] {
	return func(yield func(*executorv1.Event, error) bool) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		r, last := retrier{client: c}, after
		for {
			stream, err := c.Runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: id, After: last})
			for err == nil {
				var event *executorv1.Event
				if event, err = stream.Recv(); err != nil {
					break
				}
				// A stream opens with an empty event.
				if r.answered(); event.GetId() == "" {
					continue
				}
				if last = event.GetId(); !yield(event, nil) {
					return
				}
			}
			if errors.Is(err, io.EOF) {
				return
			}
			if err := r.pause(ctx, err); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}
