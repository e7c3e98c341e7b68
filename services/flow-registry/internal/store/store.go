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
)

// Store is the records of all workspaces. Secrets go in and come out plain, and are encrypted in between.
type Store struct {
	db     sqldb.DB
	ring   *vault.Ring
	tagKey []byte
}

// Open brings the tables up to date, makes the default workspace if it is missing, and checks the encryption keys.
func Open(ctx context.Context, db sqldb.DB, ring *vault.Ring) (*Store, error) {
	if err := sqldb.Migrate(ctx, db, "registry", migrations); err != nil {
		return nil, err
	}
	s := &Store{db: db, ring: ring}
	_, err := s.Workspace(ctx, auth.DefaultWorkspace)
	if errors.Is(err, ErrNotFound) {
		err = addWorkspace(ctx, db, auth.DefaultWorkspace, nil)
	}
	if err != nil && !errors.Is(err, ErrExists) {
		return nil, err
	}
	return s, s.openEncryption(ctx)
}

// View reads the records of one workspace.
type View struct {
	q         sqldb.Querier
	ring      *vault.Ring
	workspace string
}

// View returns the workspace that ctx acts in. Each read sees it as it is at that moment; for several that must agree, use Transact.
func (s *Store) View(ctx context.Context) *View {
	return s.view(ctx, s.db)
}

func (s *Store) view(ctx context.Context, q sqldb.Querier) *View {
	return &View{q: q, ring: s.ring, workspace: auth.From(ctx).Workspace}
}
