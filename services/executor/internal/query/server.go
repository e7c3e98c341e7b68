package query

import (
	"context"
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/userdb"
)

const (
	// stateReadOnly is the SQLSTATE of a write in a read-only transaction.
	stateReadOnly = "25006"
	messageBytes  = 2000
)

// Connect returns the database of a `postgres` or `mysql` connection, without connecting.
func Connect(pools *userdb.Pools, conn *connection.Connection) *Database {
	if conn.Type == "mysql" {
		return &Database{Dialect: "MySQL", catalog: mysqlCatalog, run: func(ctx context.Context, r Request) (result *Result, err error) {
			err = pools.MySQL(conn, func(client userdb.MySQLClient) error {
				result, err = runMySQL(ctx, client, r)
				return err
			})
			return result, explain(conn, err)
		}}
	}
	return &Database{Dialect: "PostgreSQL", catalog: postgresCatalog, run: func(ctx context.Context, r Request) (result *Result, err error) {
		err = pools.Postgres(conn, func(pool *pgxpool.Pool) error {
			result, err = runPostgres(ctx, pool, r)
			return err
		})
		return result, explain(conn, err)
	}}
}

// notConnected marks an error that came before any statement.
type notConnected struct{ error }

func (e notConnected) Unwrap() error { return e.error }

// explain makes a driver's error a fault.
func explain(conn *connection.Connection, err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return fault.Refused(ReasonTooLarge, "one row is larger than the server's limit (--max-reply-bytes); select less")
	}
	var state, message string
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		state, message = e.Code, strings.Join(strings.Fields(e.Message+". "+e.Detail+" "+e.Hint), " ")
	} else if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		state, message = string(e.SQLState[:]), e.Message
	}
	clean := func(text string) string { return validText(fault.Clip(conn.Redact(text), messageBytes)) }
	switch _, early := errors.AsType[notConnected](err); {
	case !early && errors.Is(err, mysql.ErrInvalidConn): // The driver does not say why a read failed.
		return fault.Refused(ReasonUnreachable, "the session of the connection %s ended: the server left, or sent more than --max-reply-bytes", fault.Quote(conn.Name))
	case early || message == "":
		return fault.Refused(ReasonUnreachable, "the database of the connection %s cannot be used: %s", fault.Quote(conn.Name), clean(err.Error()))
	case state == stateReadOnly:
		return fault.Refused(ReasonReadOnly, "the database is read-only here: %s", clean(message))
	default:
		return fault.Refused(ReasonFailed, "%s", clean(message))
	}
}
