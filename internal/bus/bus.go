// Package bus connects to NATS, which carries hints and live events and never the only copy of anything.
package bus

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Bus is a connection, and the server behind it if that runs in this process.
type Bus struct {
	*nats.Conn
	stop func() error
}

// Connect joins the NATS servers at url. If they are down, now or later, it keeps trying.
// It does so too if they refuse its credentials, which may be renewed.
func Connect(url string, options ...nats.Option) (*Bus, error) {
	conn, err := nats.Connect(url, append([]nats.Option{
		nats.Name("headrace"), nats.MaxReconnects(-1), nats.RetryOnFailedConnect(true), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250 * time.Millisecond), ignoreLosses(),
		// With the client's defaults, a server that is frozen or cut off would be kept for minutes.
		nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(2 * time.Second),
	}, options...)...)
	if err != nil {
		return nil, err
	}
	return &Bus{Conn: conn, stop: func() error { return nil }}, nil
}

// Embed starts a NATS server in memory, with no port. JetStream insists on a folder even so, and gets one under dir.
func Embed(dir string) (*Bus, error) {
	store, err := os.MkdirTemp(dir, "nats-")
	if err != nil {
		return nil, err
	}
	embedded, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: store})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(store))
	}
	embedded.Start()
	stop := func() error {
		embedded.Shutdown()
		embedded.WaitForShutdown()
		return os.RemoveAll(store)
	}
	conn, err := nats.Connect("", nats.InProcessServer(embedded), ignoreLosses())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start NATS in the process: %w", err), stop())
	}
	return &Bus{Conn: conn, stop: stop}, nil
}

// ignoreLosses keeps the client from printing that a slow reader lost messages; such a reader catches up from SQL.
func ignoreLosses() nats.Option {
	return nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
}

// Close ends the connection and any embedded server.
func (b *Bus) Close() error {
	b.Conn.Close()
	return b.stop()
}
