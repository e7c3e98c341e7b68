package sqldb

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// longSilence is how long an answer may be awaited before the server is asked for a sign of life.
	longSilence = 3 * time.Second
	// signPatience is how long it has to give that.
	signPatience = 5 * time.Second
)

// sockets dials PostgreSQL, and hangs up on a server that is frozen or whose machine has gone, for which a query
// would otherwise wait without end. A limit on queries could not tell such a server from one that is hard at work.
type sockets struct {
	open sync.Map // of *socket
}

type socket struct {
	net.Conn
	all *sockets

	mu      sync.Mutex
	reading bool
	silence *time.Timer
}

func (all *sockets) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	// The keep-alives find a server that has been replaced behind the same address.
	dialer := net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 3}}
	conn, err := dialer.DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	s := &socket{Conn: conn, all: all}
	s.silence = time.AfterFunc(longSilence, s.check)
	all.open.Store(s, nil)
	return s, nil
}

func (s *socket) Read(p []byte) (int, error) {
	s.setReading(true)
	defer s.setReading(false)
	return s.Conn.Read(p)
}

func (s *socket) setReading(reading bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reading = reading; reading {
		s.silence.Reset(longSilence)
	} else {
		s.silence.Stop()
	}
}

func (s *socket) Close() error {
	s.all.open.Delete(s)
	return s.Conn.Close()
}

func (s *socket) check() {
	server := s.RemoteAddr()
	if isSilent(server) {
		// The idle connections go too, or one call would wait for each of them in turn.
		for key := range s.all.open.Range {
			if other := key.(*socket); other.RemoteAddr().String() == server.String() {
				_ = other.Close() // Whoever uses it gets the error.
			}
		}
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reading {
		s.silence.Reset(longSilence)
	}
}

// isSilent asks whether the server offers TLS, which it answers without a login and even if it has no connection to spare.
func isSilent(server net.Addr) bool {
	deadline := time.Now().Add(signPatience)
	conn, err := (&net.Dialer{Deadline: deadline}).Dial(server.Network(), server.String())
	if err == nil {
		defer conn.Close()
		question, _ := new(pgproto3.SSLRequest).Encode(nil) // It cannot fail.
		if err = conn.SetDeadline(deadline); err == nil {
			_, err = conn.Write(question)
		}
		if err == nil {
			_, err = conn.Read(make([]byte, 1))
		}
	}
	return err != nil && !time.Now().Before(deadline)
}
