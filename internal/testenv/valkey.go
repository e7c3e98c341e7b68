package testenv

import (
	"context"
	"net"
	"syscall"
	"testing"
)

// Valkey starts a Valkey server that asks for a password and lasts until the test ends. It returns "redis://127.0.0.1:PORT".
func Valkey(t testing.TB, password string) string {
	t.Helper()
	program, addr := Program(t, "valkey-server"), FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	server := &process{
		program: program,
		args:    []string{"--bind", loopback, "--port", port, "--requirepass", password, "--save", "", "--maxmemory", "256mb"},
		dir:     t.TempDir(),
		quit:    syscall.SIGKILL,
		ready: func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
			if err != nil {
				return err
			}
			return conn.Close()
		},
	}
	require(t, server.start(t.Context()))
	t.Cleanup(server.stop)
	return "redis://" + addr
}
