package triggers

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/route"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// ListTriggers implements TriggerService. It reads the registry, so it also serves a command that runs no triggers.
func (r *Runner) ListTriggers(ctx context.Context, req *executorv1.ListTriggersRequest) (*executorv1.ListTriggersResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	list, workspace := &executorv1.ListTriggersResponse{}, auth.From(ctx).Workspace
	all, err := r.published(ctx, page.After, page.Size+1)
	if err != nil || len(all) == 0 {
		return list, err
	}
	all, list.NextPageToken = rpc.Cut(page, all, (*registryv1.PublishedTrigger).GetName)
	states, err := r.Store.TriggerStates(ctx, workspace, all[0].GetName(), all[len(all)-1].GetName())
	if err != nil {
		return nil, err
	}
	for _, one := range all {
		status, state := r.describe(workspace, one), states[one.GetName()]
		status.LastRunId, status.LastRunState, status.LastRunTime = state.RunID, state.RunState, store.Timestamp(state.RunAt)
		if state.Revision == one.GetRevision() {
			status.LastError, status.LastErrorTime = &executorv1.Failure{Reason: state.Reason, Message: state.Message}, store.Timestamp(state.At)
		}
		list.Triggers = append(list.Triggers, status)
	}
	return list, nil
}

func (r *Runner) describe(workspace string, one *registryv1.PublishedTrigger) *executorv1.TriggerStatus {
	spec := one.GetTrigger()
	status := &executorv1.TriggerStatus{Name: one.GetName(), Revision: one.GetRevision(), Flow: spec.GetFlow()}
	switch source := spec.GetSource().(type) {
	case *flowv1.Trigger_Webhook:
		status.Source, status.Url = "webhook", strings.TrimRight(r.PublicURL, "/")+route.Hooks+workspace+"/"+url.PathEscape(one.GetName())
	case *flowv1.Trigger_Nats:
		status.Source, status.Subject = "nats", subjectPrefix(workspace, source.Nats)+source.Nats.GetSubject()
	case *flowv1.Trigger_Cron:
		status.Source, status.Cron, status.TimeZone = "cron", source.Cron, cmp.Or(spec.GetTimeZone(), "UTC")
		if schedule, err := scheduleOf(spec); err == nil {
			if next := schedule.Next(time.Now()); !next.IsZero() {
				status.NextTime = timestamppb.New(next)
			}
		}
	}
	return status
}

// ListCallbacks implements TriggerService.
func (r *Runner) ListCallbacks(ctx context.Context, req *executorv1.ListCallbacksRequest) (*executorv1.ListCallbacksResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	after, err := page.Number()
	if err != nil {
		return nil, err
	}
	rows, err := r.Store.Callbacks(ctx, auth.From(ctx).Workspace, req.GetId(), after, page.Size+1)
	if err != nil {
		return nil, err
	}
	list := &executorv1.ListCallbacksResponse{}
	rows, list.NextPageToken = rpc.Cut(page, rows, func(c *store.Callback) string { return strconv.FormatInt(c.Event, 10) })
	for _, c := range rows {
		list.Callbacks = append(list.Callbacks, &executorv1.CallbackDelivery{
			Id: c.ID(), Type: c.Type(), State: c.State, Attempts: c.Attempts, LastError: c.Error,
			CreateTime: store.Timestamp(c.CreatedAt), LastAttemptTime: store.Timestamp(c.AttemptedAt), NextAttemptTime: store.Timestamp(c.DueAt),
		})
	}
	return list, nil
}
