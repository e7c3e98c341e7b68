package api

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/bundles"
	"github.com/headrace-dev/headrace/services/executor/internal/callbacks"
	"github.com/headrace-dev/headrace/services/executor/internal/driver"
	"github.com/headrace-dev/headrace/services/executor/internal/journal"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
)

// StartRun implements RunService.
func (s *Server) StartRun(ctx context.Context, req *executorv1.StartRunRequest) (*executorv1.Run, error) {
	bundle, n, err := s.admit(ctx, req)
	if err != nil && req.GetRequestId() != "" && !req.GetValidateOnly() {
		// A request that was accepted stays so, even if its flow has changed or gone since.
		name, _ := flow.SplitRef(req.GetFlow())
		if earlier, _ := s.Store.RunOfRequest(ctx, workspace(ctx), req.GetRequestId()); earlier != nil && earlier.Flow == name {
			return s.answer(ctx, earlier, req.GetWait())
		}
	}
	if err != nil {
		return nil, err
	}
	if req.GetValidateOnly() {
		return &executorv1.Run{Flow: bundle.Flow.Name, Revision: bundle.Revision, SessionId: req.GetSessionId()}, nil
	}
	n.Row = &store.Run{ID: store.NewID(), SessionID: req.GetSessionId(), RequestID: req.GetRequestId()}
	if err := s.Store.HoldFiles(ctx, n.Row.ID, req.GetFiles()); err != nil {
		return nil, err
	}
	return s.start(ctx, bundle, n, req)
}

// used reports whether a run is known to have been started with a request_id.
func (s *Server) used(ctx context.Context, requestID string) bool {
	if requestID == "" {
		return false
	}
	_, err := s.Store.RunOfRequest(ctx, workspace(ctx), requestID)
	return err == nil
}

// admit checks a request's flow, input, callback and files.
func (s *Server) admit(ctx context.Context, req *executorv1.StartRunRequest) (*bundles.Bundle, driver.NewRun, error) {
	var n driver.NewRun
	bundle, err := s.resolve(ctx, req.GetFlow(), req.GetSource(), req.GetSecrets())
	if err != nil {
		return nil, n, err
	}
	if req.GetInputJson() != "" {
		if n.Input, err = s.Limits.Values().Parse([]byte(req.GetInputJson())); err != nil {
			return nil, n, fault.Invalid("INVALID_INPUT", "the input cannot be read as JSON: %v", err)
		}
	}
	if n.Input, err = kinds.Admit(bundle.Flow, n.Input); err != nil {
		return nil, n, err
	}
	if n.Callback = req.GetCallback(); n.Callback != nil {
		if _, err := callbacks.Open(ctx, s.Connections, n.Callback.GetConnection(), n.Callback.GetPath()); err != nil {
			return nil, n, err
		}
	}
	files := make([]value.Value, len(req.GetFiles()))
	for i, id := range req.GetFiles() {
		file, err := s.Store.File(ctx, id)
		if err != nil {
			return nil, n, err
		}
		files[i] = kinds.FileValue(file)
	}
	n.Files = files
	return bundle, n, nil
}

func (s *Server) resolve(ctx context.Context, ref string, source *flowv1.Source, secrets map[string]string) (*bundles.Bundle, error) {
	switch {
	case (ref == "") == (source == nil):
		return nil, fault.Invalid("INVALID_REQUEST", "set either flow or source")
	case source == nil:
		return s.Bundles.Published(ctx, ref)
	case auth.From(ctx).Role == auth.Caller:
		return nil, fault.New(codes.PermissionDenied, "ROLE_DENIED", "running a flow that is not published needs the role editor")
	default:
		return s.Bundles.Inline(ctx, source, secrets)
	}
}

// prepare completes a new run's row, and stores what that refers to.
func (s *Server) prepare(ctx context.Context, bundle *bundles.Bundle, n *driver.NewRun) error {
	caller, row := auth.From(ctx), n.Row
	row.Workspace, row.Flow, row.Revision, row.Bundle, row.CreatedAt = caller.Workspace, bundle.Flow.Name, bundle.Revision, bundle.Digest, time.Now().UnixMicro()
	row.TraceParent = telemetry.TraceParent(ctx)
	json := value.JSON(n.Input)
	n.InputBytes = len(json)
	input, err := s.Store.Keep(ctx, row.Workspace, row.ID, json)
	if err == nil {
		err = s.Bundles.Save(ctx, bundle)
	}
	if err != nil {
		return err
	}
	n.Flow, row.Spec = bundle.Flow, &journal.Spec{Input: input, Files: value.JSON(n.Files), Key: caller.Key, Role: caller.Role, Callback: n.Callback}
	return nil
}

// start starts a run that a caller has asked for.
func (s *Server) start(ctx context.Context, bundle *bundles.Bundle, n driver.NewRun, req runRequest) (*executorv1.Run, error) {
	if err := s.prepare(ctx, bundle, &n); err != nil {
		return nil, err
	}
	row, wait := n.Row, req.GetWait()
	row.Spec.RequestDigest = digestOf(req)
	started, err := s.Driver.Start(ctx, n, wait)
	if errors.Is(err, store.ErrDuplicate) || fault.Reason(err) == fault.ReasonQueueFull {
		s.forget(ctx, n)
	}
	if errors.Is(err, store.ErrDuplicate) || fault.Reason(err) == fault.ReasonQueueFull && s.used(ctx, row.RequestID) {
		if started, err = s.Store.RunOfRequest(ctx, row.Workspace, row.RequestID); err == nil && (started.Flow != row.Flow || started.ForkedFrom != row.ForkedFrom) {
			err = fault.New(codes.AlreadyExists, "REQUEST_ID_USED", "the request_id %s was used for another request, which started a run of %q", fault.Quote(row.RequestID), started.Flow)
		}
	} else if err == nil && !wait && started.Outputs == nil {
		return summary(started), nil
	}
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, started, wait)
}

// forget gives up what was stored for a run that was repeated or refused. Left to the janitor, a copy
// of the input would outlast the deletion of the first run, and refused requests could fill the blob store.
func (s *Server) forget(ctx context.Context, n driver.NewRun) {
	files, _ := n.Files.([]value.Value)
	if n.Row.Spec.GetInput().GetBlob() != "" || len(files) > 0 || n.Row.ForkedFrom != "" {
		_ = s.Store.Forget(ctx, n.Row.ID) // After a failure, the janitor comes to it.
		s.emptyTrash(ctx)
	}
}
