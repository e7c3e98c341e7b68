package audit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

const (
	// flushDelay is how long denials gather in memory. However many arrive, they cost one write in that time.
	flushDelay = time.Second
	// denialsPerFlush is how many events a workspace gets in that time. One more counts the rest.
	denialsPerFlush = 20
	// others is the actor and the method of that event.
	others = "*"
)

// Denied notes a call that was denied, and does not wait for the registry.
func (r *Recorder) Denied(call Call, reason string) {
	event := r.event(call, codes.PermissionDenied, reason)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.denials == nil {
		r.denials, r.timer = map[string]map[string]*registryv1.AuditEvent{}, time.AfterFunc(flushDelay, r.flush)
	}
	held := r.denials[event.GetWorkspace()]
	if held == nil {
		held = map[string]*registryv1.AuditEvent{}
		r.denials[event.GetWorkspace()] = held
	}
	if event.Id = denialID(event); held[event.GetId()] == nil && len(held) >= denialsPerFlush {
		event = &registryv1.AuditEvent{CreateTime: event.GetCreateTime(), Workspace: event.GetWorkspace(), Actor: others, Method: others, Outcome: event.GetOutcome(), Count: 1}
		event.Id = denialID(event)
	}
	if first := held[event.GetId()]; first != nil {
		first.Count++
	} else {
		held[event.GetId()] = event
	}
}

// denialID is the same on every replica for one actor, method and minute, so that the registry adds up their counts.
func denialID(e *registryv1.AuditEvent) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %d", e.GetWorkspace(), e.GetActor(), e.GetRole(), e.GetMethod(), e.GetReason(), e.GetCreateTime().GetSeconds()/60))
	return fmt.Sprintf("%x", sum[:13])
}

func (r *Recorder) flush() {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	gathered := r.denials
	if r.denials = nil; r.timer != nil {
		r.timer.Stop()
	}
	r.mu.Unlock()

	req := &registryv1.RecordAuditRequest{}
	for _, held := range gathered {
		req.Events = slices.AppendSeq(req.Events, maps.Values(held))
	}
	if len(req.GetEvents()) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	if _, err := r.registry.RecordDenials(ctx, req); err != nil {
		r.log.Error("the audit log lacks some denials", "events", len(req.GetEvents()), "error", err)
	}
}

// Close writes the denials that are still in memory.
func (r *Recorder) Close() error {
	r.flush()
	return nil
}
