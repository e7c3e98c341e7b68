// Package registry is the service that keeps definitions and their revisions,
// the secrets of connections, and workspaces with their API keys and audit logs.
package registry

import (
	"context"
	"log/slog"
	"slices"
	"time"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/oidc"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/auditlog"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/definitions"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/encryption"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/keys"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/lookup"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/vault"
)

// Config is what the operator decides.
type Config struct {
	Limits limits.Limits
	// EncryptionKey protects the secrets of connections, from the first start or the next rotation on. It has 32 bytes.
	EncryptionKey []byte
	// KeyFile, if set, takes the place of EncryptionKey.
	KeyFile KeyFile
	// PreviousEncryptionKeys open the secrets that no rotation has reached yet.
	PreviousEncryptionKeys [][]byte
	// AuditRetention is how long audit events are kept; for ever if it is 0.
	AuditRetention time.Duration
	// ProcessKey, if set, is the secret of an admin key named "cli" of the default
	// workspace. It is held in memory alone, for commands that run the platform inside themselves.
	ProcessKey string
}

// KeyFile holds encryption keys for all the processes that share it.
type KeyFile interface {
	// Keys returns the primary key, and then the earlier ones.
	Keys() ([][]byte, error)
	// Renew makes a new primary key, and returns when that and all earlier keys are on disk.
	Renew() error
}

func (c *Config) encryptionKeys() (keys [][]byte, err error) {
	if keys = [][]byte{c.EncryptionKey}; c.KeyFile != nil {
		keys, err = c.KeyFile.Keys()
	}
	return append(keys, c.PreviousEncryptionKeys...), err
}

// Deps is what the service needs from the rest of the platform.
type Deps struct {
	DB  sqldb.DB
	Log *slog.Logger
	// Tokens checks OIDC tokens. Without it, only keys are taken.
	Tokens *oidc.Verifier
}

// Service is the flow registry. Any number of replicas may share one database.
type Service struct {
	cfg      Config
	log      *slog.Logger
	store    *store.Store
	keys     *keys.SignIns
	services []rpc.Service
}

// New brings the registry's tables up to date and returns the service.
func New(ctx context.Context, cfg Config, deps Deps) (*Service, error) {
	ring, err := vault.NewRing(cfg.encryptionKeys)
	if err != nil {
		return nil, err
	}
	records, err := store.Open(ctx, deps.DB, ring)
	if err != nil {
		return nil, err
	}
	bearers := keys.Bearers{Keys: keys.NewServer(records, cfg.ProcessKey), Tokens: deps.Tokens}
	keyServer := keys.NewSignIns(bearers)
	definitionServer := definitions.NewServer(records, cfg.Limits)
	var renew func() error
	if cfg.KeyFile != nil {
		renew = cfg.KeyFile.Renew
	}
	return &Service{cfg: cfg, log: deps.Log, store: records, keys: keyServer, services: []rpc.Service{
		{Desc: &registryv1.DefinitionService_ServiceDesc, Impl: definitionServer},
		{Desc: &registryv1.FlowService_ServiceDesc, Impl: definitions.NewFlowServer(definitionServer)},
		{Desc: &registryv1.KeyService_ServiceDesc, Impl: keyServer},
		{Desc: &registryv1.SignInService_ServiceDesc, Impl: keyServer},
		{Desc: &registryv1.WorkspaceService_ServiceDesc, Impl: keys.NewWorkspaceServer(records)},
		{Desc: &registryv1.AuditService_ServiceDesc, Impl: auditlog.NewServer(records)},
		{Desc: &registryv1.EncryptionService_ServiceDesc, Impl: encryption.NewServer(records, ring, renew)},
		{Desc: &registryv1.LookupService_ServiceDesc, Impl: lookup.NewServer(records, bearers, cfg.Limits)},
	}}, nil
}

// Services returns the gRPC services to register.
func (s *Service) Services() []rpc.Service { return slices.Clone(s.services) }

// EnsureAdminKey sees to it that the default workspace has an admin key. A given secret becomes
// that of the key "admin", in place of its earlier one. Without one, a workspace that has no
// admin key gets a new one, whose secret exactly one caller among all replicas receives.
func (s *Service) EnsureAdminKey(ctx context.Context, given string) (made string, err error) {
	return s.keys.EnsureAdmin(ctx, given)
}

// AdminSignInCode returns a code that signs one browser in as the admin of the default workspace.
func (s *Service) AdminSignInCode(ctx context.Context) (string, error) { return s.keys.AdminCode(ctx) }
