package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/apijson"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/driver"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// StartTriggered starts the run of an event as the principal of ctx, and returns its id.
// The error is store.ErrDuplicate if the event has a receipt, and store.ErrOverlap if it has just been skipped.
func (s *Server) StartTriggered(ctx context.Context, trigger *flowv1.Trigger, event *store.TriggerEvent, input value.Value) (string, error) {
	bundle, err := s.Bundles.Published(ctx, trigger.GetFlow())
	if err != nil {
		return "", err
	}
	n := driver.NewRun{Row: &store.Run{ID: store.NewID(), Trigger: event.Trigger}, Files: []value.Value{}, Callback: trigger.GetCallback(), Event: event}
	if n.Input, err = kinds.Admit(bundle.Flow, input); err != nil {
		return "", err
	}
	if err := s.prepare(ctx, bundle, &n); err != nil {
		return "", err
	}
	_, err = s.Driver.Start(ctx, n, false)
	if errors.Is(err, store.ErrDuplicate) || errors.Is(err, store.ErrOverlap) || fault.Reason(err) == fault.ReasonQueueFull {
		s.forget(ctx, n)
	}
	return n.Row.ID, err
}

// CallbackBody returns a callback's message, with no more than GetRun shows the principal of ctx. It is the same in every attempt.
func (s *Server) CallbackBody(ctx context.Context, c *store.Callback) ([]byte, error) {
	row, err := s.Store.Run(ctx, c.Workspace, c.RunID)
	if err != nil {
		return nil, err
	}
	var run *executorv1.Run
	var approval *executorv1.Approval
	large := c.Ended && (row.Outputs.GetBlob() != "" || row.Outcome.GetSources().GetBlob() != "")
	switch {
	case large:
		run = summary(row)
	case c.Ended:
		run, err = s.whole(ctx, row)
	default:
		run = &executorv1.Run{Id: row.ID, Flow: row.Flow, Revision: row.Revision, SessionId: row.SessionID, Trigger: row.Trigger, CreateTime: store.Timestamp(row.CreatedAt)}
		approval, err = s.Store.Question(ctx, c.RunID, c.Event)
		hideUnchecked(ctx, approval)
	}
	if err != nil {
		return nil, err
	}
	body := fmt.Appendf(nil, `{"type":%q,"timestamp":%q,"data":{"run":`, c.Type(), time.UnixMicro(c.CreatedAt).UTC().Format(time.RFC3339Nano))
	if body, err = apijson.Append(body, run); err == nil && approval != nil {
		body, err = apijson.Append(append(body, `,"approval":`...), approval)
	}
	if large {
		body = append(body, `,"outputs_omitted":true`...)
	}
	return append(body, "}}"...), err
}
