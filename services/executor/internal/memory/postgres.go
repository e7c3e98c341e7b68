package memory

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/userdb"
)

const (
	undefinedTable  = "42P01"
	undefinedColumn = "42703"
	// createTable runs as one transaction, whose lock keeps two first runs from colliding.
	createTable = `SELECT pg_advisory_xact_lock(1835363695);
CREATE TABLE IF NOT EXISTS %[1]s (
	history    text NOT NULL,
	turn_id    text NOT NULL,
	position   bigint NOT NULL,
	workspace  text NOT NULL,
	memory     text NOT NULL,
	session_id text NOT NULL,
	messages   json NOT NULL,
	created_at timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (history, turn_id)
);
CREATE INDEX IF NOT EXISTS headrace_memory_%.8[2]x ON %[1]s (history, position, turn_id)`
)

// userDatabase runs a table's statements in a user's PostgreSQL, and makes the table when one of them misses it.
type userDatabase struct {
	pools *userdb.Pools
	conn  *connection.Connection
	table string
}

func userTable(pools *userdb.Pools, conn *connection.Connection, name string) Store {
	quoted := pgx.Identifier(strings.Split(name, ".")).Sanitize()
	return table{userDatabase{pools, conn, quoted}, quoted}
}

func (u userDatabase) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = u.run(ctx, func(ctx context.Context, pool *pgxpool.Pool) error {
		tag, err := pool.Exec(ctx, query, args...)
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}

func (u userDatabase) Each(ctx context.Context, visit func(sqldb.Row) error, query string, args ...any) error {
	return u.run(ctx, func(ctx context.Context, pool *pgxpool.Pool) error {
		rows, err := pool.Query(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := visit(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

func (u userDatabase) run(ctx context.Context, statement func(context.Context, *pgxpool.Pool) error) error {
	return exchange(ctx, u.conn, func(ctx context.Context) error {
		return u.pools.Postgres(u.conn, func(pool *pgxpool.Pool) error {
			err := statement(ctx, pool)
			switch refusal, _ := errors.AsType[*pgconn.PgError](err); {
			case refusal == nil:
			case refusal.Code == undefinedColumn:
				return fmt.Errorf("the table %s has other columns than a memory needs; choose another table_name: %w", u.table, err)
			case refusal.Code == undefinedTable:
				if _, err = pool.Exec(ctx, fmt.Sprintf(createTable, u.table, sha256.Sum256([]byte(u.table))), pgx.QueryExecModeSimpleProtocol); err == nil {
					err = statement(ctx, pool)
				}
			}
			return err
		})
	})
}
