package api

import (
	"context"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/trace"
)

const (
	// pageBytes ends a page early. With each value given twice, it keeps the page within what a gRPC client accepts by default.
	pageBytes = 1 << 20
	// A journal with more steps than a page is kept for the next call, which reads only what has been added.
	tracesBytes = 128 << 20
	tracesFor   = 30 * time.Second
)

// NewTraces returns a Server's Traces.
func NewTraces() *cache.Shelf[*trace.Trace] {
	return cache.NewShelf[*trace.Trace](tracesBytes, tracesFor)
}

// ListSteps implements RunService.
func (s *Server) ListSteps(ctx context.Context, req *executorv1.ListStepsRequest) (*executorv1.ListStepsResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	next, err := page.Number()
	if err != nil {
		return nil, err
	}
	row, err := s.Store.Spec(ctx, workspace(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	t := s.Traces.Take(row.ID)
	if t == nil {
		t = &trace.Trace{}
	}
	err = s.Store.Events(ctx, row.ID, t.Events(), func(_ int64, event *journal.Event) error {
		t.Apply(event)
		return nil
	})
	steps := t.Steps
	if one := t.Step(req.GetStep()); one != nil {
		steps = []*trace.Step{one}
	} else if req.GetStep() != "" {
		steps = nil
	}
	list := &executorv1.ListStepsResponse{TotalSize: int32(len(steps))}
	for size := 0; err == nil && next < len(steps) && len(list.Steps) < page.Size && size < pageBytes; next++ {
		step := *steps[next]
		step.Step = proto.CloneOf(step.Step)
		if step.GetState() == executorv1.Step_RUNNING && row.State == executorv1.Run_WAITING {
			step.State = executorv1.Step_WAITING
		}
		if !req.GetOmitValues() {
			err = s.fillValues(ctx, &step, t.Input(steps[next], row.Spec.GetInput()))
		} else if step.Split != nil { // Only its value tells which ports it took.
			err = s.fillValues(ctx, &step, nil)
			step.OutputJson = ""
		}
		list.Steps, size = append(list.Steps, step.Step), size+len(step.GetInputJson())+len(step.GetOutputJson())
	}
	if next < len(steps) {
		list.NextPageToken = rpc.Token(strconv.Itoa(next))
	}
	if len(t.Steps) > len(list.GetSteps()) {
		s.Traces.Put(row.ID, t, t.Weight())
	}
	return list, err
}

func (s *Server) fillValues(ctx context.Context, step *trace.Step, input *journal.Payload) error {
	json, err := s.Store.Fetch(ctx, input)
	if step.InputJson = string(json); err != nil || !step.GaveResult() {
		return err
	}
	switch {
	case step.Split != nil:
		json, err = s.Store.Fetch(ctx, step.Split)
		parts, _ := value.Parse(json)
		byPort, _ := parts.(*value.Object)
		step.Ports = byPort.Keys()
	case step.Passed != nil:
		json, err = s.Store.Fetch(ctx, step.Passed)
	}
	step.OutputJson = string(json)
	return err
}
