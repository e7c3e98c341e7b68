package keys

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/grpc/codes"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// WorkspaceServer serves WorkspaceService.
type WorkspaceServer struct {
	registryv1.UnimplementedWorkspaceServiceServer

	store *store.Store
}

// NewWorkspaceServer returns a server on records.
func NewWorkspaceServer(records *store.Store) *WorkspaceServer {
	return &WorkspaceServer{store: records}
}

// CreateWorkspace implements WorkspaceService.
func (s *WorkspaceServer) CreateWorkspace(ctx context.Context, req *registryv1.CreateWorkspaceRequest) (*registryv1.Key, error) {
	key, err := s.store.AddWorkspace(ctx, req.GetName(), req.GetLimits(), firstKey, newSecret())
	if errors.Is(err, store.ErrExists) {
		return nil, fault.New(codes.AlreadyExists, "WORKSPACE_EXISTS", "there is a workspace %q already", req.GetName())
	}
	return key, err
}

// GetWorkspace implements WorkspaceService.
func (s *WorkspaceServer) GetWorkspace(ctx context.Context, req *registryv1.GetWorkspaceRequest) (*registryv1.Workspace, error) {
	return s.store.VisibleWorkspace(ctx, req.GetName())
}

// ListWorkspaces implements WorkspaceService.
func (s *WorkspaceServer) ListWorkspaces(ctx context.Context, req *registryv1.ListWorkspacesRequest) (*registryv1.ListWorkspacesResponse, error) {
	page, err := rpc.PageOf(req)
	if err != nil {
		return nil, err
	}
	if !auth.From(ctx).IsOperator() {
		own, err := s.store.Workspace(ctx, auth.From(ctx).Workspace)
		return &registryv1.ListWorkspacesResponse{Workspaces: []*registryv1.Workspace{own}}, err
	}
	all, err := s.store.Workspaces(ctx, page.After, page.Size+1)
	if err != nil {
		return nil, err
	}
	all, next := rpc.Cut(page, all, (*registryv1.Workspace).GetName)
	return &registryv1.ListWorkspacesResponse{Workspaces: all, NextPageToken: next}, nil
}

// UpdateWorkspace implements WorkspaceService.
func (s *WorkspaceServer) UpdateWorkspace(ctx context.Context, req *registryv1.UpdateWorkspaceRequest) (*registryv1.Workspace, error) {
	if req.GetSuspended() && req.GetName() == auth.DefaultWorkspace {
		return nil, fault.Refused("DEFAULT_WORKSPACE", "the workspace %q cannot be suspended, because only its admins could resume it", auth.DefaultWorkspace)
	}
	workspace, err := s.store.UpdateWorkspace(ctx, req.GetName(), func(w *registryv1.Workspace) {
		assign(&w.Suspended, req.Suspended)
		if limits := req.GetLimits(); limits != nil {
			assign(&w.Limits.RequestsPerSecond, limits.RequestsPerSecond)
			assign(&w.Limits.MaxRunningRuns, limits.MaxRunningRuns)
			assign(&w.Limits.MaxQueuedRuns, limits.MaxQueuedRuns)
		}
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, store.NoWorkspace(req.GetName())
	}
	return workspace, err
}

func assign[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// IssueAdminKey implements WorkspaceService.
func (s *WorkspaceServer) IssueAdminKey(ctx context.Context, req *registryv1.IssueAdminKeyRequest) (key *registryv1.Key, err error) {
	name := cmp.Or(req.GetKeyName(), firstKey)
	if name == processKey {
		return nil, reserved("key_name")
	}
	ctx = auth.With(ctx, auth.Principal{Workspace: req.GetName()})
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		// An agent whose identity is that key must not become an admin by this.
		switch old, err := tx.Key(ctx, name); {
		case err == nil && old.GetRole() != auth.Admin:
			return fault.New(codes.AlreadyExists, "KEY_EXISTS", "the workspace has a key %q with the role %s; choose another name", name, old.GetRole())
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return err
		}
		key = tx.PutKey(name, auth.Admin, newSecret(), nil)
		return nil
	})
	return key, err
}
