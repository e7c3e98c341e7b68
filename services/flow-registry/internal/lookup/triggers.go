package lookup

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
)

// triggersAtOnce bounds how many documents one call reads, and triggerBytes when its reply is large enough.
const (
	triggersAtOnce = 50
	triggerBytes   = 1 << 20
)

// ListTriggerOwners implements LookupService.
func (s *Server) ListTriggerOwners(ctx context.Context, _ *emptypb.Empty) (*registryv1.ListTriggerOwnersResponse, error) {
	owners, err := s.store.TriggerOwners(ctx)
	return &registryv1.ListTriggerOwnersResponse{Owners: owners}, err
}

// ReadTriggers implements LookupService.
func (s *Server) ReadTriggers(ctx context.Context, req *registryv1.ReadTriggersRequest) (*registryv1.ReadTriggersResponse, error) {
	definitions, err := s.store.View(ctx).Sources(ctx, flow.KindTrigger, req.GetAfter(), min(max(int(req.GetCount()), 1), triggersAtOnce))
	if err != nil {
		return nil, err
	}
	reply, size := &registryv1.ReadTriggersResponse{}, 0
	for _, d := range definitions {
		published := &registryv1.PublishedTrigger{Name: d.GetName(), Revision: d.GetRevision(), CreateTime: d.GetCreateTime()}
		// One that a lowered limit has made unreadable must not hide the others.
		if doc, err := resolve.First(flow.KindTrigger, &flowv1.Source{Filename: d.GetName(), Text: d.GetSource()}, s.limits); err == nil {
			published.Trigger = doc.Proto.GetTrigger()
		}
		reply.Triggers = append(reply.Triggers, published)
		if size += len(d.GetSource()); size > triggerBytes {
			break
		}
	}
	return reply, nil
}
