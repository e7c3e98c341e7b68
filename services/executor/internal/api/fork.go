package api

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/reflect/protoreflect"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/driver"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
	"github.com/headrace-dev/headrace/services/executor/internal/trace"
)

// ForkRun implements RunService.
func (s *Server) ForkRun(ctx context.Context, req *executorv1.ForkRunRequest) (*executorv1.Run, error) {
	run, err := s.fork(ctx, req)
	if err != nil && req.GetRequestId() != "" {
		// A request that was accepted stays so, even if its origin or its flow has gone since.
		if earlier, _ := s.Store.RunOfRequest(ctx, workspace(ctx), req.GetRequestId()); earlier != nil && earlier.ForkedFrom == req.GetId() && fault.Reason(err) != "REQUEST_ID_USED" {
			return s.answer(ctx, earlier, req.GetWait())
		}
	}
	return run, err
}

func (s *Server) fork(ctx context.Context, req *executorv1.ForkRunRequest) (*executorv1.Run, error) {
	origin, err := s.Store.Spec(ctx, workspace(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	history, err := s.Store.History(ctx, origin.ID)
	if err != nil {
		return nil, err
	}
	from, err := forkStep(history, req.GetStep(), origin)
	if err != nil {
		return nil, err
	}
	was, err := s.Bundles.Saved(ctx, origin.Bundle)
	now := was
	if err == nil && (req.GetFlow() != "" || req.GetSource() != nil) {
		now, err = s.resolve(ctx, req.GetFlow(), req.GetSource(), req.GetSecrets())
	}
	if err != nil {
		return nil, err
	}
	json, err := s.Store.Fetch(ctx, origin.Spec.GetInput())
	if err != nil {
		return nil, err
	}
	input, badInput := value.Parse(json)
	files, badFiles := value.Parse(origin.Spec.GetFiles())
	if err = errors.Join(badInput, badFiles); err == nil {
		input, err = kinds.Admit(now.Flow, input)
	}
	if err != nil {
		return nil, err
	}
	n := driver.NewRun{
		Row:   &store.Run{ID: store.NewID(), Workspace: origin.Workspace, SessionID: origin.SessionID, RequestID: req.GetRequestId(), ForkedFrom: origin.ID},
		Input: input, Files: files, Inherited: engine.Inherited(history, from, was.Flow, now.Flow),
	}
	for _, event := range n.Inherited {
		if err := s.copyBlobs(ctx, n.Row, event.ProtoReflect()); err != nil {
			return nil, err
		}
	}
	if err := s.Store.Inherit(ctx, n.Row.ID, origin); err != nil {
		return nil, err
	}
	return s.start(ctx, now, n, req)
}

// forkStep returns the id of the step that a request names.
func forkStep(history []*journal.Event, named string, origin *store.Run) (string, error) {
	if named == "" {
		if failed := origin.Outcome.GetError().GetStep(); failed != "" {
			return failed, nil
		}
		return "", fault.Invalid("INVALID_REQUEST", "no step of this run failed, so name the step to fork from")
	}
	var t trace.Trace
	for _, event := range history {
		t.Apply(event)
	}
	if named = norm.NFC.String(named); t.Step(named) != nil {
		return named, nil
	}
	var ids, names []string
	for _, step := range t.Steps {
		if names = append(names, step.GetNode()); step.GetNode() == named && step.GetState() != executorv1.Step_SKIPPED {
			ids = append(ids, step.GetId())
		}
	}
	switch len(ids) {
	case 0:
		missing := fault.NotFound("STEP_NOT_FOUND", "step", named)
		missing.Message += " in this run" + suggest.Hint(named, names)
		return "", missing
	case 1:
		return ids[0], nil
	default:
		return "", fault.Invalid("INVALID_REQUEST", "%s ran %d times, so name one step, such as %s", fault.Quote(named), len(ids), strings.Join(ids[:2], " or "))
	}
}

// copyBlobs gives a fork its own copies of the large values in m, so that it does not depend on its origin.
func (s *Server) copyBlobs(ctx context.Context, fork *store.Run, m protoreflect.Message) (err error) {
	if payload, ok := m.Interface().(*journal.Payload); ok && payload.GetBlob() != "" {
		json, err := s.Store.Fetch(ctx, payload)
		if err != nil {
			return err
		}
		copied, err := s.Store.Keep(ctx, fork.Workspace, fork.ID, json)
		payload.Blob, payload.Json = copied.GetBlob(), copied.GetJson()
		return err
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if field.Message() != nil && !field.IsList() {
			err = s.copyBlobs(ctx, fork, v.Message())
		}
		return err == nil
	})
	return err
}
