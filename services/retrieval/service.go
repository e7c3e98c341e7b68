// Package retrieval is the service that keeps documents in knowledge bases and searches them.
package retrieval

import (
	"context"
	"errors"
	"log/slog"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/retrieval/internal/embedded"
	"github.com/headrace-dev/headrace/services/retrieval/internal/keyword"
	"github.com/headrace-dev/headrace/services/retrieval/internal/load"
	"github.com/headrace-dev/headrace/services/retrieval/internal/mirror"
	"github.com/headrace-dev/headrace/services/retrieval/internal/server"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores"
)

// Config is what the operator decides.
type Config struct {
	Limits limits.Limits
	// QdrantURL, if set, holds the vectors of new knowledge bases that name no store.
	QdrantURL, QdrantAPIKey string
}

// Deps is what the service needs from the rest of the platform. All of it must outlive Close.
type Deps struct {
	DB sqldb.DB
	// Lookup finds a workspace's knowledge base definitions and connections.
	Lookup registryv1.LookupServiceClient
	// Models embeds and reranks.
	Models modelv1.ModelServiceClient
	// Egress dials outside vector stores.
	Egress *egress.Guard
	Log    *slog.Logger
}

// Service is the retrieval service.
type Service struct {
	server *server.Server
}

// New brings the service's tables up to date. It loads no index until a search needs it.
func New(ctx context.Context, cfg Config, deps Deps) (*Service, error) {
	shared, err := stores.NewOwn(cfg.QdrantURL, cfg.QdrantAPIKey, cfg.Limits)
	if err != nil {
		return nil, err
	}
	records, err := store.Open(ctx, deps.DB)
	if err != nil {
		return nil, err
	}
	own, err := embedded.Open(ctx, deps.DB)
	if err != nil {
		return nil, err
	}
	return &Service{&server.Server{
		Store:       records,
		Keywords:    mirror.New(keyword.New),
		Embedded:    own,
		Outside:     &stores.Outside{Egress: deps.Egress, Limits: cfg.Limits},
		Own:         shared,
		Loader:      load.New(),
		Lookup:      deps.Lookup,
		Connections: connection.NewClient(deps.Lookup),
		Models:      deps.Models,
		Limits:      cfg.Limits,
		Log:         deps.Log,
	}}, nil
}

// Services returns the gRPC services to register.
func (s *Service) Services() []rpc.Service {
	return []rpc.Service{{Desc: &retrievalv1.RetrievalService_ServiceDesc, Impl: s.server}}
}

// Close ends the connections to outside stores.
func (s *Service) Close() error { return errors.Join(s.server.Outside.Close(), s.server.Own.Close()) }
