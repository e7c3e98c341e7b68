package userdb

import (
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headrace-dev/headrace/internal/connection"
)

const redisTimeout = 30 * time.Second

// Redis lends use the client of a `redis` connection, which retries nothing. The caller must redact the errors that it shows.
func (p *Pools) Redis(conn *connection.Connection, use func(*redis.Client) error) error {
	return with(p, conn, "redis", func() (*redis.Client, func(), error) {
		database, _ := strconv.Atoi(strings.TrimPrefix(conn.BaseURL.Path, "/")) // None is 0.
		client := redis.NewClient(&redis.Options{
			Addr: conn.HostPort(), Username: conn.BaseURL.User.Username(), Password: conn.Secret(), DB: database,
			Protocol: 2, DisableIdentity: true, MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true,
			DialTimeout: connectTimeout, ReadTimeout: redisTimeout, PoolSize: poolSize, MaxActiveConns: poolSize, ConnMaxIdleTime: idleTime,
			Dialer: func(ctx context.Context, _, address string) (net.Conn, error) {
				plain, err := p.dial(ctx, "tcp", address)
				if err != nil || conn.BaseURL.Scheme != "rediss" {
					return plain, err
				}
				return tls.Client(plain, &tls.Config{ServerName: conn.BaseURL.Hostname()}), nil
			},
		})
		return client, func() { _ = client.Close() }, nil
	}, use)
}
