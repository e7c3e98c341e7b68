package userdb

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"io"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
)

// MySQLClient reaches a MySQL or MariaDB server. Each session is used once, since the driver cannot reset one.
type MySQLClient struct {
	// Control is for stopping a query, which must not wait behind the others.
	Queries, Control *sql.DB
}

// MySQL lends use the client of a `mysql` connection. The caller must redact the errors that it shows.
func (p *Pools) MySQL(conn *connection.Connection, use func(MySQLClient) error) error {
	return with(p, conn, "mysql", func() (MySQLClient, func(), error) {
		connector, err := mysql.NewConnector(p.mysqlConfig(conn))
		if err != nil {
			return MySQLClient{}, nil, err
		}
		open := func() *sql.DB {
			db := sql.OpenDB(connector)
			db.SetMaxOpenConns(poolSize)
			db.SetMaxIdleConns(0)
			return db
		}
		client := MySQLClient{open(), open()}
		return client, func() { _, _ = client.Queries.Close(), client.Control.Close() }, nil
	}, use)
}

// mysqlConfig leaves local files, multi-statements and clear-text passwords off, as they are by default.
func (p *Pools) mysqlConfig(conn *connection.Connection) *mysql.Config {
	c := mysql.NewConfig()
	c.Net, c.Addr, c.Timeout, c.Logger = "tcp", conn.HostPort(), connectTimeout, &mysql.NopLogger{}
	c.User, c.Passwd, c.DBName = conn.BaseURL.User.Username(), conn.Secret(), strings.TrimPrefix(conn.BaseURL.Path, "/")
	c.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		plain, err := p.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return cappedConn{plain, egress.Capped(plain, p.replyBytes)}, nil
	}
	mode := cmp.Or(conn.BaseURL.Query().Get("sslmode"), "prefer")
	if mode != "disable" {
		c.TLS = &tls.Config{ServerName: conn.BaseURL.Hostname(), InsecureSkipVerify: !strings.HasPrefix(mode, "verify-")} //nolint:gosec // The author's sslmode decides.
	}
	c.AllowFallbackToPlaintext = mode == "prefer"
	return c
}

// cappedConn bounds what a session reads, since the driver holds a row of any size.
type cappedConn struct {
	net.Conn
	reader io.Reader
}

func (c cappedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
