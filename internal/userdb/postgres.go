package userdb

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/headrace-dev/headrace/internal/connection"
)

// neutralSettings is what pgx parses, since it takes no config that it has not made. It outweighs
// each PG* variable that would have pgx read a key or a password file, or that postgresConfig does not overwrite.
const neutralSettings = `host=unset port=5432 user=unset password=unset passfile='' connect_timeout=10 target_session_attrs=any
	sslmode=disable sslrootcert='' sslcert='' sslkey='' sslpassword='' sslcertmode=disable sslnegotiation=postgres
	min_protocol_version=3.0 max_protocol_version=3.0 channel_binding=prefer require_auth='' krbsrvname='' krbspn=''`

// Postgres lends use the pool of a `postgres` connection. The caller must redact the errors that it shows.
func (p *Pools) Postgres(conn *connection.Connection, use func(*pgxpool.Pool) error) error {
	return with(p, conn, "postgres", func() (*pgxpool.Pool, func(), error) {
		config, err := p.postgresConfig(conn)
		if err != nil {
			return nil, nil, err
		}
		pool, err := pgxpool.NewWithConfig(context.Background(), config)
		return pool, pool.Close, err
	}, use)
}

func (p *Pools) postgresConfig(conn *connection.Connection) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(neutralSettings)
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.MinConns, config.MaxConnIdleTime = poolSize, 0, idleTime
	c, options := config.ConnConfig, conn.BaseURL.Query()
	host, port, _ := net.SplitHostPort(conn.HostPort()) // The connection has checked both.
	number, _ := strconv.ParseUint(port, 10, 16)
	c.Host, c.Port, c.ConnectTimeout = host, uint16(number), connectTimeout
	c.User, c.Password, c.Database = conn.BaseURL.User.Username(), conn.Secret(), strings.TrimPrefix(conn.BaseURL.Path, "/")
	c.ChannelBinding = cmp.Or(options.Get("channel_binding"), "prefer")
	c.RuntimeParams = map[string]string{"application_name": cmp.Or(options.Get("application_name"), "headrace"), "client_encoding": "UTF8"}
	if options.Has("search_path") {
		c.RuntimeParams["search_path"] = options.Get("search_path")
	}
	c.MaxProtocolMessageBodyLen = p.replyBytes
	// Named statements break behind a pooler such as PgBouncer.
	c.DefaultQueryExecMode = pgx.QueryExecModeExec
	// The guard resolves the name itself, since the operator may have allowed it by name.
	c.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	c.DialFunc = pgconn.DialFunc(p.dial)

	// As in libpq, only the verify modes check the certificate.
	mode := cmp.Or(options.Get("sslmode"), "prefer")
	if mode != "disable" {
		c.TLSConfig = &tls.Config{ServerName: host, InsecureSkipVerify: !strings.HasPrefix(mode, "verify-")} //nolint:gosec // The author's sslmode decides.
	}
	if mode == "prefer" {
		c.Fallbacks = []*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port}}
	}
	return config, nil
}
