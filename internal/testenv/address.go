package testenv

import (
	"context"
	"fmt"
	"net"
	"testing"
)

const loopback = "127.0.0.1"

// FreeAddr returns a loopback address, "127.0.0.1:PORT", on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr, err := FindFreeAddr(t.Context())
	require(t, err)
	return addr
}

// FindFreeAddr is [FreeAddr] for programs.
func FindFreeAddr(ctx context.Context) (string, error) {
	ports, err := freePorts(ctx, 1)
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(loopback, ports[0]), nil
}

// freePorts returns n different loopback ports on which nothing listens.
func freePorts(ctx context.Context, n int) ([]string, error) {
	listeners := make([]net.Listener, 0, n)
	defer func() {
		for _, listener := range listeners {
			_ = listener.Close()
		}
	}()
	ports := make([]string, n)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		listeners = append(listeners, listener)
		_, ports[i], _ = net.SplitHostPort(listener.Addr().String())
	}
	return ports, nil
}
