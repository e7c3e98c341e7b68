package cli

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// outagePatience is how long a command that follows a run waits for a server to come back.
const outagePatience = time.Minute

// outage paces the attempts to reach a server that has gone away. The zero outage has just begun.
type outage struct {
	began time.Time
	pause time.Duration
}

// endure returns nil when it is time to try again, and otherwise the error to give up with.
func (o *outage) endure(ctx context.Context, err error) error {
	if o.began.IsZero() {
		o.began = time.Now()
	}
	if status.Code(err) != codes.Unavailable || time.Since(o.began) > outagePatience {
		return err
	}
	select {
	case <-time.After(o.pause):
		o.pause = min(2*o.pause+50*time.Millisecond, 2*time.Second)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// events yields a run's events until it ends, once each, and resumes a stream that breaks. An error is the last item.
func (a *api) events(ctx context.Context, id string) iter.Seq2[*executorv1.Event, error] {
	return func(yield func(*executorv1.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var after string
		var down outage
		for {
			stream, err := a.runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: id, After: after})
			for err == nil {
				var event *executorv1.Event
				if event, err = stream.Recv(); err != nil {
					break
				}
				if event.GetEvent() == nil {
					// The stream is open. The pause stays, lest a server that opens streams and drops them be hammered.
					down.began = time.Time{}
					continue
				}
				if after, down = event.GetId(), (outage{}); !yield(event, nil) {
					return
				}
			}
			if errors.Is(err, io.EOF) {
				return
			}
			if err = down.endure(ctx, err); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// current returns a run as it stands, and waits out an outage as events does.
func (a *api) current(ctx context.Context, id string) (*executorv1.Run, error) {
	var down outage
	for {
		run, err := a.runs.GetRun(ctx, &executorv1.GetRunRequest{Id: id})
		if err == nil {
			return run, nil
		}
		if err = down.endure(ctx, err); err != nil {
			return nil, err
		}
	}
}
