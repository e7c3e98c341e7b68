package app

import (
	"context"
	"errors"
	"slices"

	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/executor"
	registry "github.com/headrace-dev/headrace/services/flow-registry"
	modelgateway "github.com/headrace-dev/headrace/services/model-gateway"
	"github.com/headrace-dev/headrace/services/retrieval"
)

// schemas lists the tables of every service. The registry's come first, so that a restore checks the key before it loads more.
func schemas() []sqldb.Schema {
	return slices.Concat(registry.Schemas(), modelgateway.Schemas(), retrieval.Schemas(), executor.Schemas())
}

// Migration is the versions of one owner's tables before and after Migrate.
type Migration struct {
	Owner    string
	From, To int
}

// Migrate brings the tables of every service up to date. It needs no setting but the database.
func Migrate(ctx context.Context, cfg Config) (done []Migration, err error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	db, err := openDatabase(ctx, &cfg)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	before, err := sqldb.Versions(ctx, db)
	if err != nil {
		return nil, err
	}
	for _, schema := range append(schemas(), blob.Schema()) {
		if err := schema.Migrate(ctx, db); err != nil {
			return nil, err
		}
		from := before[schema.Owner].Applied
		done = append(done, Migration{schema.Owner, from, max(from, schema.Newest())})
	}
	return done, nil
}
