// Package store keeps the registry's records, on SQLite or PostgreSQL.
package store

import (
	"context"
	"embed"
	"errors"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/vault"
)

//go:embed migrations
var migrations embed.FS

var (
	// ErrNotFound says that the workspace has no such record.
	ErrNotFound = sqldb.ErrNoRows
	// ErrExists says that a name is taken.
	ErrExists = errors.New("exists already")
	// ErrWrongKey says that the database began with another encryption key.
	ErrWrongKey = errors.New("the encryption key is not the one that this database was set up with, and cannot open its secrets; give the original one with --encryption-key")
)

// Store is the records of all workspaces. Secrets go in and come out plain, and are encrypted in between.
type Store struct {
	db    sqldb.DB
	vault *vault.Vault
}

// Open brings the tables up to date, makes the default workspace if it is missing, and checks the encryption key.
func Open(ctx context.Context, db sqldb.DB, secrets *vault.Vault) (*Store, error) {
	if err := sqldb.Migrate(ctx, db, "registry", migrations); err != nil {
		return nil, err
	}
	s := &Store{db: db, vault: secrets}
	fingerprint, err := s.fingerprint(ctx)
	if errors.Is(err, ErrNotFound) {
		if err = s.addWorkspace(ctx, db, auth.DefaultWorkspace, nil); err == nil || errors.Is(err, ErrExists) {
			fingerprint, err = s.fingerprint(ctx)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case fingerprint != secrets.Fingerprint():
		return nil, ErrWrongKey
	default:
		return s, nil
	}
}

func (s *Store) fingerprint(ctx context.Context) (string, error) {
	return sqldb.One(ctx, s.db, sqldb.Column[string], `SELECT fingerprint FROM registry_workspaces WHERE workspace = $1`, auth.DefaultWorkspace)
}

// View reads the records of one workspace.
type View struct {
	q         sqldb.Querier
	vault     *vault.Vault
	workspace string
}

// View returns the workspace that ctx acts in. Each read sees it as it is at that moment; for several that must agree, use Transact.
func (s *Store) View(ctx context.Context) *View {
	return s.view(ctx, s.db)
}

func (s *Store) view(ctx context.Context, q sqldb.Querier) *View {
	return &View{q: q, vault: s.vault, workspace: auth.From(ctx).Workspace}
}
