package api

import (
	"context"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/executor/internal/notify"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// cancelPatience is how long CancelRun waits for the run to end.
const cancelPatience = 5 * time.Second

// GetRun implements RunService.
func (s *Server) GetRun(ctx context.Context, req *executorv1.GetRunRequest) (*executorv1.Run, error) {
	row, err := s.Store.Run(ctx, workspace(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, row, req.GetWait())
}

func (s *Server) answer(ctx context.Context, row *store.Run, wait bool) (_ *executorv1.Run, err error) {
	if wait {
		if row, err = s.await(ctx, row, nil); err != nil {
			return nil, err
		}
	}
	return s.whole(ctx, row)
}

// settled reports whether a run has ended or waits. One whose timer is due is about to go on.
func settled(row *store.Run) bool {
	return store.Ended(row.State) || row.State == executorv1.Run_WAITING && (row.DueAt == 0 || row.DueAt > time.Now().UnixMicro())
}

// await returns a run once it has settled, or as it stands when enough fires.
func (s *Server) await(ctx context.Context, row *store.Run, enough <-chan time.Time) (*store.Run, error) {
	if settled(row) {
		return row, nil
	}
	messages, stop := s.Bus.Follow(row.ID)
	defer stop()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var marks <-chan store.Mark
	for {
		row, err := s.Store.Run(ctx, row.Workspace, row.ID)
		if err != nil || settled(row) {
			return row, err
		}
		s.Driver.Adopt(ctx, row)
		for kind := notify.Committed; kind != notify.Released; {
			select {
			case message := <-messages:
				kind, _ = notify.Read(message)
			case <-poll.C:
				if marks == nil {
					marks = s.Lookout.ask(row.ID)
				}
			case mark := <-marks:
				if marks = nil; mark.State != executorv1.Run_QUEUED && mark.State != executorv1.Run_RUNNING || s.Driver.Adopts() {
					kind = notify.Released
				}
			case <-enough:
				return s.Store.Run(ctx, row.Workspace, row.ID)
			case <-s.Driver.Stopped():
				return nil, stopping(row.ID)
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
}

// ListRuns implements RunService.
func (s *Server) ListRuns(ctx context.Context, req *executorv1.ListRunsRequest) (*executorv1.ListRunsResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	req.Flow, _ = flow.SplitRef(req.GetFlow())
	rows, err := s.Store.Runs(ctx, workspace(ctx), req, page.After, page.Size+1)
	if err != nil {
		return nil, err
	}
	list := &executorv1.ListRunsResponse{}
	rows, list.NextPageToken = rpc.Cut(page, rows, func(row *store.Run) string { return row.ID })
	for _, row := range rows {
		list.Runs = append(list.Runs, summary(row))
	}
	return list, nil
}

// CancelRun implements RunService.
func (s *Server) CancelRun(ctx context.Context, req *executorv1.CancelRunRequest) (*executorv1.Run, error) {
	if err := s.Store.Cancel(ctx, workspace(ctx), req.GetId()); err != nil {
		return nil, err
	}
	row, err := s.Store.Run(ctx, workspace(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	if !store.Ended(row.State) {
		s.Driver.Cancelled(ctx, row.Workspace, row.ID)
		if row, err = s.await(ctx, row, time.After(cancelPatience)); err != nil {
			return nil, err
		}
	}
	return s.whole(ctx, row)
}
