package triggers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"google.golang.org/grpc/codes"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/executor/internal/signature"
)

// mostListeners is how many NATS triggers of one workspace run. Each may hold a connection and a buffer on every replica.
const mostListeners = 100

// published returns up to count of the triggers of the workspace of ctx whose names come after one.
func (r *Runner) published(ctx context.Context, after string, count int) (all []*registryv1.PublishedTrigger, _ error) {
	for len(all) < count {
		page, err := r.Lookup.ReadTriggers(ctx, &registryv1.ReadTriggersRequest{After: after, Count: int32(count - len(all))})
		if err != nil || len(page.GetTriggers()) == 0 {
			return all, fault.Relay(err)
		}
		all = append(all, page.GetTriggers()...)
		after = all[len(all)-1].GetName()
	}
	return all, nil
}

// load reads a workspace's triggers and their secrets. One that cannot work is loaded as broken.
func (r *Runner) load(ctx context.Context, owner *registryv1.TriggerOwner) (*workspace, error) {
	ctx = auth.With(ctx, auth.Principal{Workspace: owner.GetWorkspace(), Role: auth.Caller, Key: "triggers"})
	all, err := r.published(ctx, "", math.MaxInt32)
	if err != nil {
		return nil, err
	}
	// A client of its own has no answer from before this generation.
	connections := connection.NewClient(r.Lookup)
	loaded, listeners := &workspace{owner, make(map[string]*trigger, len(all))}, 0
	for _, one := range all {
		t := &trigger{
			runner: r, workspace: owner.GetWorkspace(), suspended: owner.GetSuspended(),
			name: one.GetName(), revision: one.GetRevision(), spec: one.GetTrigger(), since: one.GetCreateTime().AsTime(),
		}
		if err := t.compile(ctx, connections); err != nil {
			// Only a change to the workspace brings another look at a broken trigger, so nothing that may pass counts.
			var known bool
			t.broken, known = errors.AsType[*fault.Error](err)
			if !known || !slices.Contains([]codes.Code{codes.InvalidArgument, codes.FailedPrecondition, codes.NotFound}, t.broken.Code) {
				return nil, err
			}
		}
		if t.spec.GetNats() != nil {
			if listeners++; listeners > mostListeners {
				t.broken = fault.Refused("TOO_MANY_TRIGGERS", "only the first %d NATS triggers of a workspace run, by name", mostListeners)
			}
		}
		loaded.triggers[t.name] = t
	}
	return loaded, nil
}

func (t *trigger) compile(ctx context.Context, connections *connection.Client) (err error) {
	input, problems := flow.CompileTriggerInput(t.spec)
	if t.input = input; t.spec == nil || len(problems) > 0 {
		return fault.Refused("TRIGGER_INVALID", "the trigger's document is no longer valid; publish it again to see why")
	}
	open := func(ref, kind string) error {
		if t.conn, err = connections.Open(ctx, ref); err == nil && t.conn.Type != kind {
			return fault.Refused("CONNECTION_INVALID", "the connection %s is not of type %s", fault.Quote(ref), kind)
		}
		return err
	}
	switch webhook, source := t.spec.GetWebhook(), t.spec.GetNats(); {
	case webhook != nil:
		if err := open(webhook.GetConnection(), connection.Webhook); err != nil {
			return err
		}
		if t.key, err = signature.NewKey(webhook.GetScheme(), t.conn.Secret()); err != nil {
			return fault.Refused("CONNECTION_INVALID", "connection %s: %v", fault.Quote(t.conn.Name), err)
		}
	case source.GetConnection() != "":
		return cmp.Or(flow.CheckSubject(source), open(source.GetConnection(), connection.NATS))
	case source != nil && t.runner.Bus == nil:
		return fault.Refused("NO_NATS", "this server's NATS is inside its process; give the trigger a connection, or the server a --nats-url")
	case source != nil:
		return flow.CheckSubject(source)
	default:
		t.schedule, err = scheduleOf(t.spec)
	}
	return err
}

func scheduleOf(spec *flowv1.Trigger) (*flow.Schedule, error) {
	zone, err := flow.TimeZone(cmp.Or(spec.GetTimeZone(), "UTC"))
	if err != nil {
		return nil, err
	}
	schedule, err := flow.ParseSchedule(spec.GetCron(), zone)
	if err != nil {
		return nil, fault.Refused("TRIGGER_INVALID", "%v", err)
	}
	return schedule, nil
}
