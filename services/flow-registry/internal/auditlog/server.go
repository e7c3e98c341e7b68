// Package auditlog keeps the audit log of each workspace.
package auditlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// denialsKept is how many events of denials a workspace keeps. A flood of them displaces no other event.
const denialsKept = 10_000

// Server serves AuditService.
type Server struct {
	registryv1.UnimplementedAuditServiceServer

	store *store.Store
}

// NewServer returns a server on records.
func NewServer(records *store.Store) *Server { return &Server{store: records} }

// Record stores what a service reports. What an operator does to a workspace goes into that one's log too.
func Record(ctx context.Context, records *store.Store, req *registryv1.RecordAuditRequest) error {
	var entries []store.AuditEntry
	for _, event := range req.GetEvents() {
		entries = append(entries, store.AuditEntry{Log: event.GetWorkspace(), Event: event})
		for _, resource := range event.GetResources() {
			if other, ok := strings.CutPrefix(resource, "workspaces/"); ok && event.GetWorkspace() == auth.DefaultWorkspace && other != auth.DefaultWorkspace {
				entries = append(entries, store.AuditEntry{Log: other, Event: event})
			}
		}
	}
	return records.AddAudit(ctx, entries)
}

// RecordDenials stores the denials that a service reports. Whatever it sends, they stay denials.
func RecordDenials(ctx context.Context, records *store.Store, req *registryv1.RecordAuditRequest) error {
	var entries []store.AuditEntry
	for _, event := range req.GetEvents() {
		event.Outcome = code.Code_PERMISSION_DENIED.String()
		entries = append(entries, store.AuditEntry{Log: event.GetWorkspace(), Event: event, Denial: true})
	}
	// Replicas add to the same denials, and so must lock them in the same order.
	slices.SortFunc(entries, func(a, b store.AuditEntry) int { return cmp.Compare(a.Event.GetId(), b.Event.GetId()) })
	return records.AddAudit(ctx, entries)
}

// Prune removes the events that are older than retention, unless that is 0, and the denials beyond the bound.
func Prune(ctx context.Context, records *store.Store, retention time.Duration) error {
	var before time.Time
	if retention > 0 {
		before = time.Now().Add(-retention)
	}
	return records.PruneAudit(ctx, before, denialsKept)
}

// ListAuditEvents implements AuditService.
func (s *Server) ListAuditEvents(ctx context.Context, req *registryv1.ListAuditEventsRequest) (*registryv1.ListAuditEventsResponse, error) {
	workspace, err := s.store.VisibleWorkspace(ctx, cmp.Or(req.GetWorkspace(), auth.From(ctx).Workspace))
	if err != nil {
		return nil, err
	}
	req.Outcome = strings.ToUpper(req.GetOutcome())
	if _, known := code.Code_value[req.GetOutcome()]; !known && req.GetOutcome() != "" {
		return nil, fault.Invalid("INVALID_REQUEST", "outcome: no gRPC code %s%s", fault.Quote(req.GetOutcome()),
			suggest.HintOrList(req.GetOutcome(), slices.Sorted(maps.Keys(code.Code_value))))
	}
	page, err := rpc.PageOf(req)
	after, malformed := placeOf(page.After)
	if errors.Join(err, malformed) != nil {
		return nil, rpc.BadToken()
	}
	events, err := s.store.AuditEvents(ctx, workspace.GetName(), req, after, page.Size+1)
	if err != nil {
		return nil, err
	}
	events, next := rpc.Cut(page, events, func(e *registryv1.AuditEvent) string {
		return fmt.Sprint(e.GetCreateTime().AsTime().UnixMicro(), " ", e.GetId())
	})
	return &registryv1.ListAuditEventsResponse{AuditEvents: events, NextPageToken: next}, nil
}

func placeOf(key string) (place store.AuditPlace, err error) {
	if key != "" {
		var micros string
		micros, place.ID, _ = strings.Cut(key, " ")
		place.Time, err = strconv.ParseInt(micros, 10, 64)
	}
	return place, err
}
