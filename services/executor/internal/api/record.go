package api

import (
	"context"
	"errors"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/rehearsal"
)

// RecordRun implements RunService.
func (s *Server) RecordRun(ctx context.Context, req *executorv1.RecordRunRequest) (*executorv1.Recording, error) {
	row, err := s.Store.Spec(ctx, workspace(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	if state := row.State; state == executorv1.Run_QUEUED || state == executorv1.Run_RUNNING || state == executorv1.Run_CANCELLED {
		return nil, fault.Refused("NOT_RECORDABLE", "the run is %s; only one that has come to its own end, or waits, can be recorded", state)
	}
	past := rehearsal.Past{State: row.State, Session: row.SessionID, Fetch: func(payload *journal.Payload) (value.Value, error) {
		json, err := s.Store.Fetch(ctx, payload)
		if err != nil || len(json) == 0 {
			return nil, err
		}
		return value.Parse(json)
	}}
	bundle, err := s.Bundles.Saved(ctx, row.Bundle)
	if err != nil {
		return nil, err
	}
	var failed [3]error
	past.Events, failed[0] = s.Store.History(ctx, row.ID)
	past.Input, failed[1] = past.Fetch(row.Spec.GetInput())
	past.Files, failed[2] = value.Parse(row.Spec.GetFiles())
	if err := errors.Join(failed[:]...); err != nil {
		return nil, err
	}
	test, err := s.Rehearser.Record(ctx, bundle.Unit, past)
	return &executorv1.Recording{Flow: row.Flow, Test: test}, err
}
