package route

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/adapters"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	listPatience = 10 * time.Second
	listsAtOnce  = 16
)

// Served asks one connection for its models, and returns them sorted, as CONNECTION/MODEL_ID.
func (r *Router) Served(ctx context.Context, connection string) ([]string, error) {
	model, err := r.Open(ctx, Target{Connection: connection})
	if err != nil {
		return nil, err
	}
	lister, err := As[provider.Lister](model, "list its models; name one to test it")
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	ids, err := lister.Models(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		err = model.Endpoint.Fault("", provider.Silent, "no list of models came within %v", listPatience)
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = connection + "/" + id
	}
	slices.Sort(names)
	return names, err
}

// List returns the workspace's named models, and what each of its connections serves.
func (r *Router) List(ctx context.Context) (*modelv1.ListModelsResponse, error) {
	documents, err := r.cfg.Registry.ListNames(ctx, &registryv1.ListNamesRequest{Kind: "model"})
	if err != nil {
		return nil, fault.Relay(err)
	}
	connections, err := r.modelConnections(ctx)
	if err != nil {
		return nil, err
	}
	list := &modelv1.ListModelsResponse{Models: documents.GetNames(), Errors: map[string]string{}}
	var (
		mu    sync.Mutex
		group errgroup.Group
	)
	group.SetLimit(listsAtOnce)
	for _, connection := range connections {
		group.Go(func() error {
			served, err := r.Served(ctx, connection)
			mu.Lock()
			defer mu.Unlock()
			if fault.Reason(err) == "" {
				list.Models = append(list.Models, served...)
				return err
			}
			list.Errors[connection] = err.Error()
			return nil
		})
	}
	err = group.Wait()
	slices.Sort(list.GetModels())
	return list, err
}

// modelConnections includes those that cannot be opened, so that the list says why.
func (r *Router) modelConnections(ctx context.Context) ([]string, error) {
	own, err := r.cfg.Registry.ListNames(ctx, &registryv1.ListNamesRequest{Kind: "connection"})
	if err != nil {
		return nil, fault.Relay(err)
	}
	names := slices.DeleteFunc(own.GetNames(), func(name string) bool {
		conn, err := r.connections.Open(ctx, name)
		return err == nil && !slices.Contains(adapters.Types(), conn.Type)
	})
	for name, preset := range r.environment {
		if preset.Err == nil && auth.From(ctx).Workspace == auth.DefaultWorkspace && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
