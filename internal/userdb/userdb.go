// Package userdb reaches the databases that a workspace's connections name. It builds each client's settings itself,
// so that an address can name no local file and nothing comes from the server's environment.
package userdb

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// mostPools and poolSize bound the connections of one process.
	mostPools      = 128
	poolSize       = 8
	idleTime       = time.Minute
	connectTimeout = 10 * time.Second
)

// Dial makes a TCP connection. It must be the egress guard's.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Pools holds a pool for each address and password that is in use. Goroutines may share it.
type Pools struct {
	dial       Dial
	replyBytes int

	mu    sync.Mutex
	pools map[identity]*pool
}

type identity struct{ address, secret string }

type pool struct {
	client any
	close  func()
	users  int
	used   time.Time
	timer  *time.Timer
}

// New returns pools that accept PostgreSQL rows and MySQL results of up to replyBytes.
func New(dial Dial, replyBytes int) *Pools {
	return &Pools{dial: dial, replyBytes: replyBytes, pools: map[identity]*pool{}}
}

// Close closes every pool, once its users are done.
func (p *Pools) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := range p.pools {
		p.drop(id)
	}
}

// with lends use the client of a connection. If there is none, open makes it, without connecting.
func with[T any](p *Pools, conn *connection.Connection, kind string, open func() (T, func(), error), use func(T) error) error {
	if conn.Type != kind {
		return fault.Refused("CONNECTION_INVALID", "the connection %s has the type %s, not %s", fault.Quote(conn.Name), conn.Type, kind)
	}
	id := identity{conn.BaseURL.String(), conn.Secret()}
	held, err := p.hold(id, func() (any, func(), error) { return open() })
	if err != nil {
		return err
	}
	defer p.release(id, held)
	return use(held.client.(T))
}

func (p *Pools) hold(id identity, open func() (any, func(), error)) (_ *pool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.pools[id]
	if held == nil {
		if len(p.pools) >= mostPools && !p.dropIdlest() {
			return nil, fault.Refused("TOO_MANY_DATABASES", "this server is using %d databases at once, which is its limit", mostPools)
		}
		held = &pool{}
		if held.client, held.close, err = open(); err != nil {
			return nil, err
		}
		held.timer = time.AfterFunc(idleTime, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.pools[id] == held && held.users == 0 {
				p.drop(id)
			}
		})
		p.pools[id] = held
	}
	held.users++
	return held, nil
}

func (p *Pools) release(id identity, held *pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held.users--; p.pools[id] == held {
		held.used = time.Now()
		held.timer.Reset(idleTime)
	} else if held.users == 0 {
		go held.close()
	}
}

func (p *Pools) dropIdlest() bool {
	var idlest *identity
	for id, held := range p.pools {
		if held.users == 0 && (idlest == nil || held.used.Before(p.pools[*idlest].used)) {
			idlest = &id
		}
	}
	if idlest != nil {
		p.drop(*idlest)
	}
	return idlest != nil
}

// drop closes a pool now, or leaves that to its last user. Closing may wait for the network, so it happens outside the lock.
func (p *Pools) drop(id identity) {
	held := p.pools[id]
	delete(p.pools, id)
	if held.timer.Stop(); held.users == 0 {
		go held.close()
	}
}
